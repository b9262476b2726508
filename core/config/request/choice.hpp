// Which fabric the user asked for.
#pragma once

#include "config/plugins/registry.hpp"
#include "config/recipe/recipe.hpp"
#include "config/recipe/reference.hpp"
#include "model/selection.hpp"

namespace fabricgate::config {

class Choices {
 public:
  // Throws Error "input.fabric" for an unknown name.
  Choices(const Registry& registry, const std::optional<std::string>& flag, const std::string& variable,
          const Recipe& recipe);

  // The first of --fabric, AICR_NCCL_FABRIC and the recipe that speaks of this check's class.
  Choice for_check(const Check& check) const;
  // Fixes the fabric of a class that was left to detection, which then only confirms it.
  void settle(const Plugin& plugin, const std::string& origin);
  // The first of them, whatever its class.
  Choice overall() const;

  Parameters parameters;
  std::shared_ptr<const Requirements> requirements = std::make_shared<Requirements>();

 private:
  Choice stated_for(const Check& check) const;

  std::optional<Choice> override_;
  std::map<std::string, Choice> by_check_;
  std::optional<Choice> criterion_;
  std::map<std::string, Choice> settled_;  // by class
};

}  // namespace fabricgate::config
