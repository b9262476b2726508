// One recipe file, in any of AICR's shapes.
#pragma once

#include "base/text/yaml_file.hpp"

namespace fabricgate::config {

struct RecipeDocument {
  std::string path;
  Yaml root;
  Yaml body;  // the map that holds `criteria`: `spec` in an overlay, else the root
};

// The one recipe in the file. Kubernetes objects beside it are passed over.
RecipeDocument load_recipe_document(const std::string& path);

}  // namespace fabricgate::config
