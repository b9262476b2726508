// A plugin's own benchmark: how to start it, and what its output says. The core runs it, and judges the figures.
#pragma once

#include "fabricgate/detection.hpp"

namespace fabricgate {

struct CommandRequest {
  NodeFacts node;
  Detection detection;
  Parameters parameters;
  Env env;  // as the program would have it: the node's own, then the description's, then the user's
  // What the user asked for. Null leaves it to the plugin.
  std::optional<std::uint64_t> min_bytes;
  std::optional<std::uint64_t> max_bytes;
  std::optional<int> iterations;
  std::optional<int> ranks;
  FABRICGATE_FIELDS(node, detection, parameters, env, min_bytes, max_bytes, iterations, ranks)
};

struct BenchmarkCommand {
  std::optional<Finding> refusal;      // the settings are not allowed, so the command exits 4
  std::vector<std::string> arguments;  // no shell reads them
  Env env;                             // laid over the request's
  int ranks = 0;
  std::string link;               // that the settings select, in the plugin's words; empty if it cannot tell
  std::vector<Finding> findings;  // with an error among them, nothing runs
  FABRICGATE_FIELDS(refusal, arguments, env, ranks, link, findings)
};

struct OutputRequest {
  std::string text;  // it may be any file's
  Parameters parameters;
  Env env;
  FABRICGATE_FIELDS(text, parameters, env)
};

// It has no bandwidth: the core works that out from the size and the time.
struct BenchmarkRow {
  std::uint64_t bytes = 0;
  double time_us = 0;
  std::optional<bool> correct;  // null if the values were not checked
  std::uint64_t line = 0;       // in the text, from 1
  FABRICGATE_FIELDS(bytes, time_us, correct, line)
};

// One run of an all-reduce.
struct BenchmarkTable {
  std::vector<BenchmarkRow> rows;
  bool completed = false;  // it reached the last size that it set out to
  std::optional<int> ranks;
  std::string link;
  std::vector<Finding> findings;
  FABRICGATE_FIELDS(rows, completed, ranks, link, findings)
};

struct BenchmarkOutput {
  std::optional<Finding> refusal;
  std::vector<BenchmarkTable> tables;  // none if the text is not this benchmark's
  FABRICGATE_FIELDS(refusal, tables)
};

}  // namespace fabricgate
