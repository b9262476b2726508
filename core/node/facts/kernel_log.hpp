#pragma once

#include "base/tree.hpp"
#include "model/protocol/link_facts.hpp"

namespace fabricgate::node {

// Reads the Xid and SXid lines of /dev/kmsg, or of a captured tree's commands/dmesg. Null if the log cannot be read.
std::optional<std::vector<KernelEvent>> read_kernel_events(const TreePath& top, bool captured);

}  // namespace fabricgate::node
