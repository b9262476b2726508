// A node's facts in one file, for a bug report.
#pragma once

#include "fabricgate/facts.hpp"
#include "model/protocol/counters.hpp"

namespace fabricgate::node {

struct CapturedNode {
  NodeFacts facts;
  std::vector<PortCounters> counters;  // those that `doctor` judges
};

// Returns the facts as JSON. Secrets, serial numbers, switch ports and process lists are left out.
std::string capture_text(NodeFacts facts, const std::vector<PortCounters>& counters);

// Whether `root` is a file, which is then read as a capture, instead of a folder with a captured tree.
bool is_capture_file(const std::string& root);

// Throws Error "input.root" or "input.unreadable".
CapturedNode read_capture(const std::string& path);

}  // namespace fabricgate::node
