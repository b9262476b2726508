// A plugin's sample nodes and logs, with the results that `plugins check` should get for them.
#pragma once

#include "fabricgate/description.hpp"
#include "fabricgate/evidence.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate {

struct SampleNode {
  std::string name;
  NodeFacts node;
  bool found = true;
  std::optional<std::vector<std::string>> nics;  // the names of its compute NICs, if they are to be checked
  FABRICGATE_FIELDS(name, node, found, nics)
};

struct SampleLog {
  std::string name;
  std::string text;
  std::optional<Proof> proof;          // the expected proof of this fabric
  std::optional<std::string> verdict;  // "pass", "fail" or "inconclusive", as `analyze --fabric` gives it
  FABRICGATE_FIELDS(name, text, proof, verdict)
};

struct Samples {
  std::vector<SampleNode> nodes;
  std::vector<SampleLog> logs;
  FABRICGATE_FIELDS(nodes, logs)
};

}  // namespace fabricgate
