// The checks and constraints of a recipe's phases, merged with the checks and constraints that the recipe inherits.
#pragma once

#include <set>

#include "base/text/yaml_file.hpp"
#include "config/recipe/recipe.hpp"

namespace fabricgate::config {

class Phases {
 public:
  // Merges one document's phases into the earlier ones. An omitted list is inherited, [] clears the inherited list,
  // and any other list adds to it.
  // Returns the unknown keys.
  std::vector<std::string> merge(const Yaml& phases);
  // Throws Error "input.recipe" for a constraint that no validator would apply. `whole` is false if a base or
  // mixin is missing, because that may list the constraint's check.
  void refuse_unapplied_constraints(bool whole) const;
  void fill(Recipe& recipe) const;
  // Whether any document had a list of checks, for fabricgate or for another validator.
  bool lists_checks() const { return lists_checks_; }

 private:
  void merge_checks(const std::string& phase, const Yaml& list);
  void merge_constraints(const Yaml& list);

  std::vector<const Check*> checks_;
  std::map<std::string, Stated<double>> constraints_;
  std::set<std::string> unlisted_;  // checks that have a constraint but are not listed under `checks`
  std::map<std::string, std::set<std::string>> others_by_phase_;
  std::set<std::string> benchmark_settings_;
  std::map<std::string, Yaml> other_constraints_;  // by name: the performance constraints of no fabricgate check
  bool lists_checks_ = false;
};

}  // namespace fabricgate::config
