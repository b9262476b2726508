// What the site gives every job on a node: NCCL's settings, and a share of the GPUs.
#pragma once

#include "base/tree.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::config {

// From the node's files: /etc/nccl.conf, and the GPUs' device nodes.
void read_site(const TreePath& top, NodeFacts& facts);

// Lays over that what this process inherited: its environment, and the user's own nccl.conf.
void add_own_site(NodeFacts& facts);

// For ranks that will be given this NCCL_CONF_FILE, which then takes the place of the user's own nccl.conf.
void use_nccl_conf(const std::string& path, const std::string& text, NodeFacts& facts);

}  // namespace fabricgate::config
