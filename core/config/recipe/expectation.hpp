// What a node must have: a recipe's `expect`, or a platform's.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/stated.hpp"

namespace fabricgate {

class Yaml;

struct Expectation {
  using Alternatives = Stated<std::vector<std::string>>;  // any one of them will do

  std::optional<Stated<int>> gpus;
  std::optional<Alternatives> gpu_model;
  std::optional<Stated<int>> nics;  // cards
  std::optional<Stated<double>> network_gbps;
  std::optional<Alternatives> driver;
  std::optional<Alternatives> firmware;
  std::optional<Alternatives> nccl;
};

// Lays the keys of an `expect` map over what was read before it. Throws Error, naming the file and line.
void read_expectation(const Yaml& map, Expectation& expectation);

// `wanted` is a pattern for the whole name, or some of its words, as "H100" is for "NVIDIA H100 80GB HBM3".
bool is_gpu_model(std::string_view wanted, std::string_view name);
// `wanted` is as in "580", "580.82.07", "580.*" or ">= 580.65".
bool is_version(std::string_view wanted, std::string_view version);

}  // namespace fabricgate
