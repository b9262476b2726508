#include "node/engines/nccl/rail_probe.hpp"

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "node/engines/nccl/communicator.hpp"

namespace fabricgate::node {
namespace {

bool is_network_failure(const Error& error) {
  return error.id() == "nccl.error"_id || error.id() == "rank.peer-lost"_id || error.id() == "rank.hang"_id;
}

Error isolated_rails(int nodes) {
  std::string message = "traffic flowed along every rail, but none of the " + counted(nodes, "node") +
                        " could send from one rail to another";
  if (nodes == 2) message += ". With only two nodes, wrong routes on one of them would look the same";
  return {"rails.isolated"_id, message};
}

}  // namespace

// Without PXN each GPU uses the NIC nearest to it, so the ranks that have the same local rank form a rail.
void probe_rails(const RankSpec& spec, Control& control, const RailExchange& exchange) {
  const int per_node = spec.local_ranks;
  const auto fewest = static_cast<int>(control.minimum("nccl.rails.ranks", static_cast<std::uint64_t>(per_node)));
  const bool alike = control.minimum("nccl.rails.alike", per_node == fewest ? 1 : 0) == 1;
  if (!alike || per_node == 1 || per_node == spec.ranks) return;
  const auto rank_at = [&](int distance) { return (spec.rank + distance + spec.ranks) % spec.ranks; };

  exchange("sending along the rails", WaitsFor::peers, rank_at(per_node), rank_at(-per_node));
  control.minimum("nccl.rails.along", 0);

  // Each node's last rank sends to the next node's first. No rank has a second peer, so the pairs fail independently.
  const bool sends = spec.local_rank == per_node - 1;
  const bool receives = spec.local_rank == 0;
  std::exception_ptr failure;
  try {
    if (sends || receives)
      exchange("sending between rails", WaitsFor::some_peers, sends ? rank_at(1) : Transfer::nobody,
               receives ? rank_at(-1) : Transfer::nobody);
  } catch (const Error& error) {
    if (!is_network_failure(error)) throw;
    failure = std::current_exception();
  }
  // Only the receiver knows that the data arrived.
  const bool none_arrived = control.minimum("nccl.rails.between", receives && !failure ? 0 : 1) == 1;
  if (none_arrived) throw isolated_rails(spec.ranks / per_node);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace fabricgate::node
