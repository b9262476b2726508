// Which switch each node hangs from. Whatever is wrong with one throws Error "input.topology", naming the place.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "fabricgate/finding.hpp"
#include "fabricgate/switch.hpp"
#include "model/localization.hpp"

namespace fabricgate::workflow {

inline constexpr int layout_version = 1;

// Our YAML or Slurm's topology.conf, told apart by their content.
Layout read_layout(const std::string& path);
// As YAML that `read_layout` takes.
std::string layout_document(const std::vector<Switch>& switches);
// The text of a topology.conf, or of `scontrol show topology`.
Layout parse_slurm_layout(const std::string& text, const std::string& source);

using NodeLabels = std::map<std::string, std::map<std::string, std::string>>;  // by node
// `keys` go from the leaf upwards. With none, it takes the well-known topology labels that every node has.
Layout layout_from_labels(const NodeLabels& labels, const std::vector<std::string>& keys);
// One leaf for each group, with nothing above. `groups` is by node.
Layout layout_from_groups(const std::map<std::string, std::string>& groups, const std::string& source);

// The part of the layout that holds these nodes, each under exactly one leaf, with the leaves first. It throws for a
// node that the layout lacks, and adds a finding that names the layout's other nodes.
Layout fit_layout(const Layout& layout, const std::vector<std::string>& nodes, std::vector<Finding>& findings);

// For each node, the index of its leaf in a fitted layout.
std::vector<std::size_t> leaves_of(const Layout& layout, const std::vector<std::string>& nodes);

}  // namespace fabricgate::workflow
