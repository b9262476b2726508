// A plugin's own benchmark: how to start it, and what its output says. The core runs it, and judges the figures.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate {

struct CommandRequest {
  NodeFacts node;
  Detection detection;
  Parameters parameters;
  Env env;  // the node's environment, overridden by Description::env and then by the user's variables
  // The user's settings. The plugin chooses a value for any setting that is null.
  std::optional<std::uint64_t> min_bytes;
  std::optional<std::uint64_t> max_bytes;
  std::optional<int> iterations;
  std::optional<int> ranks;
  FABRICGATE_FIELDS(node, detection, parameters, env, min_bytes, max_bytes, iterations, ranks)
};

struct BenchmarkCommand {
  std::optional<Finding> refusal;      // set if the settings are invalid; fabricgate then exits 4
  std::vector<std::string> arguments;  // run directly, without a shell
  Env env;                             // overrides the request's env
  int ranks = 0;
  std::string link;               // the link that the settings select, such as "PCIe"; empty if unknown
  std::vector<Finding> findings;  // if any is an error, the benchmark is not run
  FABRICGATE_FIELDS(refusal, arguments, env, ranks, link, findings)
};

struct OutputRequest {
  std::string text;  // may be any file, including another program's output
  Parameters parameters;
  Env env;
  FABRICGATE_FIELDS(text, parameters, env)
};

// There is no bandwidth field, because the core computes it from the size and the time.
struct BenchmarkRow {
  std::uint64_t bytes = 0;
  double time_us = 0;
  std::optional<bool> correct;  // null if the values were not checked
  std::uint64_t line = 0;       // line number in the text, from 1
  FABRICGATE_FIELDS(bytes, time_us, correct, line)
};

// One run of an all-reduce.
struct BenchmarkTable {
  std::vector<BenchmarkRow> rows;
  bool completed = false;  // the run reached its last planned size
  std::optional<int> ranks;
  std::string link;
  std::vector<Finding> findings;
  FABRICGATE_FIELDS(rows, completed, ranks, link, findings)
};

struct BenchmarkOutput {
  std::optional<Finding> refusal;
  std::vector<BenchmarkTable> tables;  // empty if the text is not this benchmark's output
  FABRICGATE_FIELDS(refusal, tables)
};

}  // namespace fabricgate
