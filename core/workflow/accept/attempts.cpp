#include "workflow/accept/attempts.hpp"

#include <cmath>
#include <filesystem>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/secrets.hpp"
#include "base/units.hpp"
#include "base/utc.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/retest.hpp"

namespace fabricgate::workflow::accept {
namespace {

using Labels = std::map<std::string, std::string>;

constexpr const char* soak_label = "soak";

// In a form that parse_seconds reads back.
std::string exact_duration(double seconds) {
  if (std::fmod(seconds, 3600) == 0) return fmt::format("{:.0f}h", seconds / 3600);
  return std::fmod(seconds, 60) == 0 ? fmt::format("{:.0f}m", seconds / 60) : fmt::format("{}s", seconds);
}

void add_expectations(const Expectation& expect, Labels& criteria) {
  if (expect.gpus) criteria["GPUs on each node"] = std::to_string(expect.gpus->value);
  if (expect.nics) criteria["NICs on each node"] = std::to_string(expect.nics->value);
  if (expect.network_gbps) criteria["network on each node"] = fmt::format("{} Gb/s", expect.network_gbps->value);
  for (const auto& [label, stated] : {std::pair("GPU model", &expect.gpu_model), std::pair("driver", &expect.driver),
                                      std::pair("NIC firmware", &expect.firmware), std::pair("NCCL", &expect.nccl)}) {
    if (*stated) criteria[label] = join((*stated)->value, " or ");
  }
}

void add_limits(const plan::Request& request, Labels& criteria) {
  const auto in_gbs = [](double gbs) { return fmt::format("{} GB/s", gbs); };
  const config::AcceptBlock& block = request.recipe.accept;
  for (const auto& [check, floor] : request.recipe.constraints)
    criteria["constraint on " + check] = in_gbs(floor.value);
  for (const auto& [test, floor] : block.floors) {
    const std::string collective = test.first == Stage::scale ? ", " + std::string(name_of(test.second)) : "";
    criteria["floor of " + std::string(name_of(test.first)) + collective] = in_gbs(floor.value);
  }
  if (request.settings.min_busbw) criteria["floor of pairs"] = in_gbs(*request.settings.min_busbw);
  if (block.max_latency_us) criteria["latency at most"] = fmt::format("{} us", block.max_latency_us->value);
  if (request.baseline) criteria["baseline"] = std::filesystem::path(request.baseline->path).filename();
}

void add_settings(const Settings& settings, Labels& criteria) {
  if (!settings.nics.empty()) criteria["NICs"] = join(settings.nics, ",");
  if (settings.max_bytes) criteria["size"] = format_size(*settings.max_bytes);
  if (settings.iterations) criteria["iterations"] = std::to_string(*settings.iterations);
  if (settings.ranks_per_node) criteria["ranks on each node"] = std::to_string(*settings.ranks_per_node);
  if (settings.lanes) criteria["lanes"] = std::to_string(*settings.lanes);
  // These variables could steer the traffic around a fault.
  for (const auto& [name, value] : settings.env) {
    if ((matches("*CCL_*", name) || name.starts_with("FI_")) && !names_a_secret(name + "=" + value))
      criteria[name] = value;
  }
}

[[noreturn]] void refuse_difference(const Earlier& earlier, const std::string& what,
                                    std::vector<std::string> differences, const std::string& remedy) {
  constexpr std::size_t most = 12;
  if (const std::size_t count = differences.size(); count > most) {
    differences.resize(most);
    differences.push_back(fmt::format("and {} more", count - most));
  }
  throw Error("input.option"_id,
              "--from: " + earlier.path + " is a result of other " + what + ": " + join(differences, "; "),
              remedy + ", or start a new acceptance without --from.");
}

// How long the earlier run took to show a fault in this stage. A soak of that length is as likely to show it again.
double seconds_until(const Acceptance& earlier, const std::optional<std::string>& stage) {
  double seconds = 0;
  for (const StageResult& each : earlier.stages) {
    seconds += each.seconds;
    if (each.name == stage) break;
  }
  return std::max(1.0, std::ceil(seconds));
}

// Takes out what decide() derived.
Document resumed(const Document& earlier) {
  const Localization& was = *earlier.localization;
  Document document{.localization = was, .acceptance = earlier.acceptance};
  document.result.checks = earlier.result.checks;
  Localization& found = *document.localization;
  std::erase_if(found.faulty, [&](const FaultyNode& fault) { return has(was.carried_over, fault.node); });
  for (auto* list : {&found.healthy, &found.undecided, &found.carried_over, &found.drained, &found.resumed})
    list->clear();
  found.doubts.clear();
  for (NodeDecision& node : document.acceptance->nodes) node.reason.clear();
  return document;
}

void require_usable(const Earlier& earlier) {
  const Acceptance& acceptance = earlier.acceptance();
  const Localization& found = *earlier.document.localization;
  const std::vector<std::string> names = earlier.nodes();
  const std::set<std::string> nodes(names.begin(), names.end());
  const auto require = [&](bool holds, const std::string& damage) {
    if (!holds) throw Error("input.result"_id, earlier.path + " is damaged: " + damage);
  };
  require(nodes.size() == names.size(), "it lists a node twice");
  require(acceptance.complete || acceptance.checkpoint, "it is not complete, and has no `checkpoint`");
  for (const FaultyNode& fault : found.faulty)
    require(nodes.contains(fault.node), fault.node + " is not one of its nodes");
  require(!acceptance.stages.empty() && acceptance.stages.front().name == name_of(Stage::inventory),
          "its first stage is not the inventory");
  for (const StageResult& stage : acceptance.stages)
    require(has(spellings(Stage()), stage.name), "this release has no stage " + stage.name);
  const auto is_pair = [](const FailingPath& path) { return path.nodes.size() == 2; };
  require(std::ranges::all_of(found.paths, is_pair) && std::ranges::all_of(acceptance.retest.paths, is_pair),
          "each of its `paths` must have two nodes");
}

}  // namespace

std::vector<std::string> Earlier::nodes() const {
  std::vector<std::string> names(acceptance().nodes.size());
  std::ranges::transform(acceptance().nodes, names.begin(), &NodeDecision::name);
  return names;
}

Earlier read_earlier(const std::string& path) {
  Earlier earlier{.path = path, .document = read_saved_result(path)};
  earlier.document.json.clear();
  if (!earlier.document.acceptance || earlier.acceptance().dry_run) {
    throw Error("input.result"_id, path + " holds no result of a run of `fabricgate accept`",
                "Give the --out folder of an earlier `fabricgate accept`, or leave out --from.");
  }
  require_usable(earlier);
  return earlier;
}

Labels criteria_of(const plan::Request& request, const Labels& flags, std::optional<double> soak_seconds) {
  Labels criteria;
  add_expectations(request.choices.requirements->stated, criteria);
  add_limits(request, criteria);
  add_settings(request.settings, criteria);
  std::set<Stage> stages(request.recipe.accept.stages.begin(), request.recipe.accept.stages.end());
  std::vector<std::string_view> names(stages.size());
  std::ranges::transform(stages, names.begin(), name_of<Stage>);
  if (!names.empty()) criteria["stages"] = join(names);
  if (const config::Plugin* fabric = request.choices.overall().plugin) criteria["fabric"] = fabric->name();
  if (flags.contains("platforms")) criteria["platforms"] = std::filesystem::path(flags.at("platforms")).filename();
  if (soak_seconds) criteria[soak_label] = exact_duration(*soak_seconds);
  return criteria;
}

void require_same_criteria(const Earlier& earlier, const Labels& criteria, std::optional<double> soak_seconds) {
  const Labels& before = earlier.acceptance().criteria;
  Labels all = before;
  all.insert(criteria.begin(), criteria.end());
  std::vector<std::string> differences;
  for (const auto& [label, any] : all) {
    const auto value = [&, &key = label](const Labels& labels) {
      return labels.contains(key) ? labels.at(key) : "not stated";
    };
    const bool soaks_no_less = label == soak_label && soak_seconds >= parse_seconds(value(before));
    if (value(before) != value(criteria) && !soaks_no_less)
      differences.push_back(label + " was " + value(before) + ", and is now " + value(criteria));
  }
  if (!differences.empty())
    refuse_difference(earlier, "criteria", differences, "Give the same --recipe, --env and other flags");
}

void require_same_nodes(const Earlier& earlier, const std::vector<std::string>& nodes) {
  const std::vector<std::string> names = earlier.nodes();
  const std::set<std::string> before(names.begin(), names.end());
  const std::set<std::string> now(nodes.begin(), nodes.end());
  // A run that stopped before the scheduler had chosen its nodes lists none.
  if (before.empty() || before == now) return;
  std::vector<std::string> missing;
  std::vector<std::string> added;
  std::ranges::set_difference(before, now, std::back_inserter(missing));
  std::ranges::set_difference(now, before, std::back_inserter(added));
  std::vector<std::string> differences;
  if (!missing.empty()) differences.push_back("this command lacks " + fold_hosts(missing));
  if (!added.empty()) differences.push_back("that result lacks " + fold_hosts(added));
  refuse_difference(earlier, "nodes", differences, "Give the same --launcher and the same nodes");
}

void require_same_method(const Earlier& earlier, const Method& method) {
  const std::optional<Method>& before = earlier.document.localization->method;
  if (!before || (before->check == method.check && before->fabric == method.fabric)) return;
  refuse_difference(earlier, "criteria",
                    {fmt::format("it ran {} over {}, and this would run {} over {}", before->check, before->fabric,
                                 method.check, method.fabric)},
                    "Give the same --engine and --fabric, and check that the nodes still have their GPUs and NICs");
}

RetestTerms terms_after(const Earlier& earlier) {
  const Acceptance& acceptance = earlier.acceptance();
  const Localization& found = *earlier.document.localization;
  RetestTerms terms = acceptance.retest;
  if (!acceptance.complete) return terms;
  terms.rejected = found.faulty;
  for (FailingPath& path : paths_to_retest(found)) {
    if (std::ranges::count(terms.paths, path.nodes, &FailingPath::nodes) == 0) terms.paths.push_back(std::move(path));
  }
  std::set<std::string> came_and_went;
  for (const FaultyNode& fault : found.faulty) {
    if (fault.intermittent) came_and_went.insert(fault.node);
    // With no floor, a fleet that has all become as slow as this node would otherwise clear it.
    if (!fault.intermittent && !fault.failed_with.empty())
      terms.least_gbs = std::max(terms.least_gbs, found.slow_below_gbs);
  }
  for (const Doubt& doubt : found.doubts) {
    if (std::ranges::any_of(doubt.found_with, &Conditions::needs_soak)) came_and_went.insert(doubt.node);
  }
  for (const NodeDecision& node : acceptance.nodes) {
    if (came_and_went.contains(node.name))
      terms.soak_seconds = std::max(terms.soak_seconds.value_or(0), seconds_until(acceptance, node.failed_stage));
  }
  return terms;
}

Ledger open_ledger(const std::optional<Earlier>& earlier) {
  const bool resumes = earlier && !earlier->acceptance().complete;
  Document document =
      resumes ? resumed(earlier->document)
              : Document{.localization = Localization(), .acceptance = Acceptance{.checkpoint = Checkpoint()}};
  Acceptance& acceptance = *document.acceptance;
  if (earlier && !resumes) {
    acceptance.attempts = earlier->acceptance().attempts;
    acceptance.history = earlier->acceptance().history;
    acceptance.retest = terms_after(*earlier);
    document.localization->method = earlier->document.localization->method;
    document.localization->topology = earlier->document.localization->topology;
    for (const std::string& node : earlier->nodes()) acceptance.nodes.push_back({.name = node});
  }
  acceptance.attempts.push_back({.started = utc_now(), .kind = resumes ? "resumed" : earlier ? "retest" : "first"});
  Ledger ledger(std::move(document));
  if (!resumes) ledger.adopt({.stages = plan_inventory().stages});
  return ledger;
}

}  // namespace fabricgate::workflow::accept
