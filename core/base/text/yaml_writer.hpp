#pragma once

#include <string>

namespace fabricgate::inline base {

// Writes each item of a JSON list as one YAML document, quoted so that Kubernetes reads the same values.
std::string yaml_documents(const std::string& json_list);

}  // namespace fabricgate::inline base
