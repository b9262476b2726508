#pragma once

#include <string>

#include "model/protocol/gpu_vendor.hpp"

namespace fabricgate::node {

// Reads sys/, dev/ and proc/ under `root`, or on the live system if `root` is empty. If an entry cannot be read, only
// that fact is missing. In a captured tree, a command's output is read from the file commands/NAME. If `root` is a
// file, it is read as a capture (see capture.hpp).
// This function loads no library and runs no command. The agent does both in child processes, with a timeout.
NodeFacts collect_facts(const std::string& root, const Probes& probes, const GpuVendors& vendors = {});

}  // namespace fabricgate::node
