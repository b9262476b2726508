#include "config/recipe/phases.hpp"

#include "base/finding_id.hpp"
#include "config/recipe/typos.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

constexpr std::string_view our_phase = "performance";

// An explicit [] removes the inherited entries.
bool clears(const Yaml& list) {
  return list.is_list() && list.items().empty();
}

bool is_benchmark_setting(std::string_view name) {
  return lower(trim(name)).starts_with("nccl-benchmark-");
}

// Returns the fabricgate check of this name, or null if the check belongs to another validator. Throws for a name that
// looks like a misspelling of a fabricgate check.
const Check* our_check(const Yaml& place) {
  const std::string name = lower(trim(place.text()));
  if (const Check* check = find_check(name)) return check;
  const bool of_nccl = contains(name, "nccl") && !name.starts_with("nccl-cre-") && !is_benchmark_setting(name);
  if (of_nccl || resembles_our_check(name)) place.refuse(unknown_check_message(place.text()));
  return nullptr;
}

bool names_a_bandwidth(const std::string& name) {
  const std::vector<std::string> words = split(name, "-_. ");
  return has(words, "bw") || std::ranges::any_of(std::array{"busbw", "algbw", "bandwidth", "allreduce"},
                                                 [&](const char* word) { return contains(join(words, ""), word); });
}

double floor_at(const Yaml& place, const std::string& text) {
  try {
    return parse_floor(text);
  } catch (const std::invalid_argument& error) {
    place.refuse(error.what());
  }
}

double read_floor(const Yaml& constraint) {
  const Yaml value = constraint["value"];
  const Yaml unit = constraint["unit"];
  const std::string text = value.text();
  const double gbs = floor_at(value, text);
  if (!unit) return gbs;
  const std::size_t figure_end = text.find_last_of("0123456789.") + 1;
  const double in_unit = floor_at(unit, text.substr(0, figure_end) + " " + unit.text());
  if (!trim(text.substr(figure_end)).empty() && in_unit != gbs) {
    unit.refuse(unit.text() + " contradicts the value \"" + text + "\"");
  }
  return in_unit;
}

Finding info(const std::string& id, const std::string& message) {
  return {.id = id, .severity = Severity::info, .message = message};
}

}  // namespace

std::vector<std::string> Phases::merge(const Yaml& phases) {
  const std::vector<std::string> names{"readiness", "deployment", "conformance", "performance"};
  std::vector<std::string> unknown = check_keys(phases, names);
  const auto check_map = [&unknown](const Yaml& map, const std::vector<std::string>& keys) {
    std::ranges::move(check_keys(map, keys), std::back_inserter(unknown));
  };
  for (const std::string& name : names) {
    const Yaml phase = phases[name];
    check_map(phase, {"checks", "constraints", "timeout", "infrastructure", "nodeSelection"});
    merge_checks(name, phase["checks"]);
    if (name != our_phase) {
      refuse_stray_checks(phase["checks"]);
      refuse_stray_checks(phase["constraints"]);
      continue;
    }
    for (const Yaml& entry : phase["constraints"].items()) {
      check_map(entry, {"name", "value", "unit", "severity", "remediation"});
    }
    merge_constraints(phase["constraints"]);
  }
  return unknown;
}

void Phases::merge_checks(const std::string& phase, const Yaml& list) {
  if (list) lists_checks_ = true;
  if (clears(list)) {
    others_by_phase_.erase(phase);
    if (phase == our_phase) {
      checks_.clear();
      unlisted_.clear();
    }
  }
  for (const Yaml& entry : list.items()) {
    if (const Check* check = phase == our_phase ? our_check(entry) : nullptr) {
      if (!has(checks_, check)) checks_.push_back(check);
      unlisted_.erase(check->name);
    } else {
      others_by_phase_[phase].insert(lower(trim(entry.text())));
    }
  }
}

void Phases::merge_constraints(const Yaml& list) {
  if (clears(list)) {
    constraints_.clear();
    benchmark_settings_.clear();
    other_constraints_.clear();
  }
  std::map<std::string, Stated<double>> own;
  for (const Yaml& entry : list.items()) {
    const Yaml name = entry["name"];
    if (is_benchmark_setting(name.text())) {
      benchmark_settings_.insert(lower(trim(name.text())));
      continue;
    }
    const Check* check = our_check(name);
    if (check == nullptr) {
      other_constraints_.emplace(lower(trim(name.text())), name);
      continue;
    }
    const Stated<double> floor{read_floor(entry), entry["value"].where()};
    const Stated<double>& first = own.emplace(check->name, floor).first->second;
    if (first.value != floor.value) name.refuse(check->name + " already has another floor, at " + first.origin);
    constraints_[check->name] = first;
    if (!has(checks_, check)) {
      checks_.push_back(check);
      unlisted_.insert(check->name);
    }
  }
}

void Phases::refuse_unapplied_constraints(bool whole) const {
  const auto listed = others_by_phase_.find(std::string(our_phase));
  const std::set<std::string> others = listed == others_by_phase_.end() ? std::set<std::string>() : listed->second;
  for (const auto& [name, place] : other_constraints_) {
    if (others.contains(name) || name.starts_with("nccl-cre-")) continue;
    // Another validator's check may read constraints with other names than its own.
    if (names_a_bandwidth(name) || (others.empty() && whole))
      place.refuse("a constraint must have the name of its check: " + unknown_check_message(place.text()));
  }
}

void Phases::fill(Recipe& recipe) const {
  recipe.checks = checks_;
  recipe.constraints = constraints_;
  std::set<std::string> others;
  for (const auto& [phase, names] : others_by_phase_) others.insert(names.begin(), names.end());
  if (!others.empty()) {
    recipe.notes.push_back(
        info("recipe.not-ours"_id,
             "fabricgate does not run these checks, and leaves them to other validators: " + join(others)));
  }
  std::set<std::string> unapplied;
  for (const auto& [name, place] : other_constraints_) {
    if (!others.contains(name)) unapplied.insert(name);
  }
  if (!unapplied.empty()) {
    recipe.notes.push_back(
        info("recipe.not-ours"_id,
             "fabricgate does not apply these constraints, and leaves them to other validators: " + join(unapplied)));
  }
  if (!benchmark_settings_.empty()) {
    recipe.notes.push_back(
        info("recipe.not-used"_id,
             "these settings only apply to AICR's own benchmark, and are not used: " + join(benchmark_settings_)));
  }
  for (const std::string& name : unlisted_) {
    recipe.notes.push_back(info("recipe.unlisted-check"_id,
                                name + " has a constraint but is not listed under checks; it is checked anyway"));
  }
}

}  // namespace fabricgate::config
