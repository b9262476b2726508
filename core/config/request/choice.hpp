// Which fabric the user asked for.
#pragma once

#include "config/plugins/registry.hpp"
#include "config/recipe/recipe.hpp"
#include "config/recipe/reference.hpp"
#include "model/selection.hpp"

namespace fabricgate::config {

class Choices {
 public:
  // `flag` is --fabric, and `variable` is AICR_NCCL_FABRIC. Throws Error "input.fabric" for an unknown name.
  Choices(const Registry& registry, const std::optional<std::string>& flag, const std::string& variable,
          const Recipe& recipe);

  // The fabric from --fabric, else AICR_NCCL_FABRIC, else the recipe. Skips a fabric that cannot run this check.
  Choice for_check(const Check& check) const;
  // Records the detected fabric for a class in which the user named no fabric. Later detection only confirms this
  // fabric.
  void settle(const Plugin& plugin, const std::string& origin);
  // The fabric from --fabric, else AICR_NCCL_FABRIC, else the recipe's criteria, whatever its class.
  Choice overall() const;
  // Warnings for each fabric of the recipe that --fabric or AICR_NCCL_FABRIC replaces in these checks.
  std::vector<Finding> replacements(const std::vector<const Check*>& checks) const;

  // Counts only this vendor's GPUs. Throws Error "input.option" for an unknown name.
  void choose_gpu_vendor(const std::string& name, const std::string& origin);

  std::vector<std::string> unrefined;  // see Choice
  Parameters parameters;
  std::shared_ptr<const GpuVendors> gpu_vendors;
  std::shared_ptr<const Requirements> requirements = std::make_shared<Requirements>();

 private:
  Choice stated_for(const Check& check) const;
  Choice in_recipe_for(const Check& check) const;

  std::string override_origin_;
  std::optional<Choice> override_;
  std::map<std::string, Choice> by_check_;
  std::optional<Choice> criterion_;
  std::map<std::string, Choice> settled_;  // by class
};

}  // namespace fabricgate::config
