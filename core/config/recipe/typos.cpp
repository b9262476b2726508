#include "config/recipe/typos.hpp"

#include <map>

#include "base/spelling.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

bool within(std::size_t edits, std::string_view word, std::string_view known) {
  return word.size() <= known.size() + edits && known.size() <= word.size() + edits &&
         edit_distance(word, known) <= edits;
}

bool is_typo_of(const std::string& word, const std::string& key) {
  const bool lacks_space = word.starts_with(key + ":") || word.starts_with(key + "=") || word.starts_with(key + " ");
  return lacks_space || within(key.size() < 6 ? 1 : 2, word, key) || std::ranges::is_permutation(word, key);
}

// Where each key belongs, for the error about a key at the wrong level.
const std::map<std::string, std::string>& proper_places() {
  static const std::map<std::string, std::string> by_key{{"fabric", "under criteria"},
                                                         {"criteria", "at the top, or under spec in an overlay"},
                                                         {"base", "beside criteria"},
                                                         {"mixins", "beside criteria"},
                                                         {"validation", "beside criteria"},
                                                         {"fabricgate", "beside criteria"},
                                                         {"performance", "under validation"},
                                                         {"checks", "under validation.performance"},
                                                         {"constraints", "under validation.performance"},
                                                         {"expect", "under fabricgate"},
                                                         {"pod-patch", "under fabricgate"},
                                                         {"unit", "in a constraint"}};
  return by_key;
}

}  // namespace

bool resembles_our_check(std::string_view name) {
  const std::string word = lower(trim(name));
  // The Cluster Readiness Engine's own check is only four letters ("cre-") away from the name of a fabricgate check,
  // but is not a typo.
  if (word.starts_with("nccl-cre-")) return false;
  if (word == "busbw") return true;
  return std::ranges::any_of(all_checks(), [&](const Check& check) {
    // Names close to those of the other collectives, such as xccl-alltoall-bw, may well be other validators' checks.
    if (check.collective != Collective::all_reduce) return false;
    return within(4, word, check.name) || (contains(word, "-bw") && word.size() > 8 && contains(check.name, word));
  });
}

std::vector<std::string> check_keys(const Yaml& map, const std::vector<std::string>& known) {
  std::vector<std::string> unknown;
  for (const auto& [name, value] : map.entries()) {
    const std::string word = lower(trim(name));
    if (std::ranges::any_of(known, [&](const std::string& key) { return lower(key) == word; })) continue;
    if (const auto home = proper_places().find(word); home != proper_places().end())
      value.refuse("this key belongs " + home->second);
    for (const std::string& key : known) {
      if (is_typo_of(word, lower(key))) value.refuse("unknown key; did you mean " + key + "?");
    }
    if (resembles_our_check(word)) value.refuse("a check belongs in the list validation.performance.checks");
    if (value.is_aliased()) continue;
    refuse_stray_checks(value);
    unknown.push_back(name + " (" + value.where() + ")");
  }
  return unknown;
}

void refuse_stray_checks(const Yaml& part) {
  // Skip a value that a YAML alias refers to. Such a value is checked where the alias is used.
  const auto descend = [](const Yaml& child) {
    if (!child.is_aliased()) refuse_stray_checks(child);
  };
  if (part.is_map()) {
    for (const auto& entry : part.entries()) descend(entry.second);
  } else if (part.is_list()) {
    std::ranges::for_each(part.items(), descend);
  } else if (part && resembles_our_check(part.text())) {
    part.refuse(part.text() + " has no effect here; it belongs in the checks or constraints of " +
                "validation.performance");
  }
}

}  // namespace fabricgate::config
