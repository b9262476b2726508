// Reads what every job on a node inherits from the site: NCCL and libfabric settings, and the number of usable GPUs.
#pragma once

#include "base/tree.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::config {

// Reads /etc/nccl.conf, and counts the GPUs' device nodes in /dev.
void read_site(const TreePath& top, NodeFacts& facts);

// Adds this process's environment and the user's own nccl.conf. Both override what `read_site` found.
void add_own_site(NodeFacts& facts);

// Replaces the settings from the user's own nccl.conf with `text`, for ranks that will run with NCCL_CONF_FILE=`path`.
void use_nccl_conf(const std::string& path, const std::string& text, NodeFacts& facts);

}  // namespace fabricgate::config
