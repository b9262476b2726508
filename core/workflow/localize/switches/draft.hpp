// What the readers of topologies share.
#pragma once

#include "base/finding_id.hpp"
#include "workflow/localize/switches/layout.hpp"

namespace fabricgate::workflow {

inline constexpr const char* topology_error = "input.topology"_id;

// A switch as a file states it.
struct DraftSwitch {
  Switch stated;
  std::string where;  // as in "topology.conf:12"
};

[[noreturn]] void refuse_topology(const std::string& where, const std::string& reason);

// The names in a host range, or a refusal at that place.
std::vector<std::string> names_at(const std::string& where, const std::string& list);

// Makes one leaf of those that have the same nodes, and refuses whatever is no topology.
Layout settle_layout(const std::string& source, std::vector<DraftSwitch> drafts);

// For each switch, the indices of those that it hangs from.
std::vector<std::vector<std::size_t>> parents_in(const Layout& layout);

// The given switches and all above them, by index, in order.
std::vector<std::size_t> with_all_above(const std::vector<std::vector<std::size_t>>& parents,
                                        std::vector<std::size_t> switches);

}  // namespace fabricgate::workflow
