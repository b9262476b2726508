// Which fabric the user asked for.
#pragma once

#include "plugin/registry.hpp"
#include "recipe/recipe.hpp"

namespace fabricgate {

struct Choice {
  const Plugin* plugin = nullptr;  // null: leave it to detection
  std::string origin = "detection";
};

class Choices {
 public:
  // Throws Error "input.fabric" for an unknown name.
  Choices(const Registry& registry, const std::optional<std::string>& flag, const std::string& variable,
          const Recipe& recipe);

  // The first of --fabric, AICR_NCCL_FABRIC and the recipe that speaks of this check's class.
  Choice for_check(const Check& check) const;
  // The first of them, whatever its class.
  Choice overall() const;

 private:
  std::optional<Choice> override_;
  std::map<std::string, Choice> by_check_;
  std::optional<Choice> criterion_;
};

}  // namespace fabricgate
