// Reads an `expect` map, and matches its patterns.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/requirements.hpp"

namespace fabricgate::inline base {
class Yaml;
}

namespace fabricgate::config {

// Each key of the `expect` map overrides that field of `expectation`. Throws Error, naming the file and line.
void read_expectation(const Yaml& map, Expectation& expectation);

// Whether a GPU's name matches `wanted`, a pattern for either the whole name or consecutive words in the name: "H100"
// matches "NVIDIA H100 80GB HBM3".
bool is_gpu_model(std::string_view wanted, std::string_view name);
// Whether a version matches `wanted`, such as "580", "580.82.07", "580.*" or ">= 580.65".
bool is_version(std::string_view wanted, std::string_view version);

}  // namespace fabricgate::config
