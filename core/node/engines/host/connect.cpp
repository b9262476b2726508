#include "node/engines/host/connect.hpp"

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "node/engines/host/paths.hpp"

namespace fabricgate::node::host {
namespace {

// Long enough for TCP to retry a connection four times.
constexpr Seconds mesh_patience(20);

// By rank, the address of each of its lanes.
std::map<int, std::vector<std::string>> swap_addresses(const RankSpec& spec, Control& control, const Lanes& lanes) {
  const auto key = [](int rank) { return "host.addresses." + std::to_string(rank); };
  std::vector<std::string> own;
  for (std::size_t index = 0; index < lanes.size(); ++index) own.push_back(lanes[index].link().address());
  control.publish(key(spec.rank), join(own, " "));
  std::map<int, std::vector<std::string>> addresses;
  for (const Channel& channel : lanes[0].link().channels()) {
    std::vector<std::string>& theirs = addresses[channel.to.rank];
    if (theirs.empty()) theirs = split(control.lookup(key(channel.to.rank)), " ");
    if (theirs.size() == own.size()) continue;
    throw Error("host.bad-spec"_id, "this rank has " + counted(own.size(), "lane") + " and rank " +
                                        std::to_string(channel.to.rank) + " has " + std::to_string(theirs.size()) +
                                        "; every rank needs the same number of NICs");
  }
  return addresses;
}

// A mesh has too many connections to list, so one stands for all those of a NIC that go the same way.
void report_connections(const RankSpec& spec, Control& control, const Lanes& lanes) {
  const int first_local = spec.rank - spec.local_rank;
  for (std::size_t rail = 0; rail < spec.nics.size(); ++rail) {
    const FabricLink& link = lanes[rail].link();
    for (const bool sends : {true, false}) {
      std::map<bool, HostLink> by_locality;
      for (const Channel& channel : link.channels()) {
        const int peer = sends ? channel.to.rank : channel.from.rank;
        const HostLink first{.peer = peer,
                             .sends = sends,
                             .provider = provider_of(link.offer()),
                             .device = device_of(link.offer()),
                             .link_layer = spec.nics[rail].link_layer,
                             .connections = 0};
        const bool is_local = peer >= first_local && peer < first_local + spec.local_ranks;
        by_locality.try_emplace(is_local, first).first->second.connections +=
            static_cast<int>(lanes.size() / spec.nics.size());
      }
      for (const auto& [is_local, group] : by_locality) control.connected(group);
    }
  }
}

}  // namespace

void connect_lanes(const RankSpec& spec, Control& control, Lanes& lanes) {
  if (spec.ranks == 1) return;
  const auto addresses = swap_addresses(spec, control, lanes);
  std::optional<Seconds> patience;
  if (needs_mesh(spec)) {
    // Start together, so that a rank that is late is not taken for a dead path.
    control.minimum("host.addressed", 0);
    patience = std::min(mesh_patience, Seconds(spec.hang_seconds / 2));
  }
  lanes.each([&](Lane& lane, std::size_t index) {
    const std::size_t first_rail = index - index % spec.nics.size();
    std::vector<std::string> own;
    for (const auto& [to, from] : lane.link().channels())
      own.push_back(addresses.at(to.rank)[first_rail + static_cast<std::size_t>(to.rail)]);
    lane.connect(own, patience);
  });
  if (needs_mesh(spec)) {
    const std::vector<PathSpeeds> dead = dead_paths(spec, lanes);
    const bool own_alive = std::ranges::all_of(dead, [](const PathSpeeds& row) { return row.gbs.empty(); });
    if (control.minimum("host.connected", own_alive ? 1 : 0) == 0) {
      control.report({.paths = dead});
      throw Error("rank.peer-lost"_id, "some ranks could not connect to each other");
    }
  }
  report_connections(spec, control, lanes);
}

}  // namespace fabricgate::node::host
