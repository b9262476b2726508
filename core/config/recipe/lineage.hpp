#pragma once

#include "config/recipe/document.hpp"
#include "fabricgate/finding.hpp"

namespace fabricgate::config {

struct Lineage {
  std::vector<RecipeDocument> documents;  // each overrides those before it
  std::vector<Finding> missing;           // a warning for each base or mixin that is not there
};

// The recipe, after all that it inherits through `base` and `mixins`.
Lineage trace_lineage(const std::string& path);

}  // namespace fabricgate::config
