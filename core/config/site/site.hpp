// Reads what every job on a node inherits from the site: NCCL and libfabric settings, and the number of usable GPUs.
// "nccl.conf" stands here for the `conf_file` of the node's GPUs.
#pragma once

#include "base/tree.hpp"
#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::config {

// Reads /etc/nccl.conf, and counts the GPUs' device nodes in /dev.
void read_site(const TreePath& top, const GpuSupport& gpus, NodeFacts& facts);

// Adds this process's environment and the user's own nccl.conf. Both override what `read_site` found.
void add_own_site(const GpuSupport& gpus, NodeFacts& facts);

// Replaces the settings from the user's own nccl.conf with `text`, for ranks that will run with NCCL_CONF_FILE=`path`.
void use_nccl_conf(const std::string& path, const std::string& text, const GpuSupport& gpus, NodeFacts& facts);

}  // namespace fabricgate::config
