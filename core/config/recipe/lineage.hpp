#pragma once

#include "config/recipe/document.hpp"
#include "fabricgate/finding.hpp"

namespace fabricgate::config {

struct Lineage {
  std::vector<RecipeDocument> documents;  // each document overrides the earlier documents
  std::vector<Finding> missing;           // a warning for each base or mixin that was not found
};

// Loads a recipe and everything that it inherits through `base` and `mixins`. The recipe itself comes last.
Lineage trace_lineage(const std::string& path);

}  // namespace fabricgate::config
