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

// Lays the keys of an `expect` map over what was read before it. Throws Error, naming the file and line.
void read_expectation(const Yaml& map, Expectation& expectation);

// `wanted` is a pattern for the whole name, or some of its words, as "H100" is for "NVIDIA H100 80GB HBM3".
bool is_gpu_model(std::string_view wanted, std::string_view name);
// `wanted` is as in "580", "580.82.07", "580.*" or ">= 580.65".
bool is_version(std::string_view wanted, std::string_view version);

}  // namespace fabricgate::config
