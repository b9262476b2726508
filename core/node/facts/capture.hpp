// A node's facts in one file, for a bug report.
#pragma once

#include "fabricgate/facts.hpp"

namespace fabricgate::node {

// What commands printed and files held loses its secrets, serial numbers and lists of processes.
std::string capture_text(NodeFacts facts);

// Whether a root is such a file, and not a tree.
bool is_capture_file(const std::string& root);

// Throws Error "input.root" or "input.unreadable".
NodeFacts read_capture(const std::string& path);

}  // namespace fabricgate::node
