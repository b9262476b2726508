#pragma once

#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"
#include "model/protocol/link_facts.hpp"

namespace fabricgate::node {

// Reads what `query` asks for under `root`, as collect_facts does. For a live node it leaves out the cables: run
// cable_queries for those.
LinkFacts collect_link_facts(const std::string& root, const LinkQuery& query, const NodeFacts& facts);

// One read-only command for each PCI function that mlxlink can query, named by the function's address. Empty if the
// node has neither mlxlink nor mstlink.
std::vector<NodeCommand> cable_queries(const NodeFacts& facts);

}  // namespace fabricgate::node
