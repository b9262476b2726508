// One recipe file, in any of the layouts that AICR uses.
#pragma once

#include "base/text/yaml_file.hpp"

namespace fabricgate::config {

struct RecipeDocument {
  std::string path;
  Yaml root;
  Yaml body;  // the map that holds `criteria`: `spec` in an overlay, else the root
};

// Loads the file's only recipe. Other Kubernetes objects in the same file are ignored.
RecipeDocument load_recipe_document(const std::string& path);

}  // namespace fabricgate::config
