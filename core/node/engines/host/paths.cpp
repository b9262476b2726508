#include "node/engines/host/paths.hpp"

#include <algorithm>
#include <numeric>

namespace fabricgate::node::host {
namespace {

class SpeedTable {
 public:
  // Every NIC gets a row, even an empty one, so that the report names it.
  explicit SpeedTable(const RankSpec& spec) : spec_(spec) {
    for (int rail = 0; rail < std::ssize(spec.nics); ++rail) row_of(rail, rail);
  }

  void set(int rail, Endpoint from, double gbs) {
    PathSpeeds& row = row_of(rail, from.rail);
    row.gbs.resize(static_cast<std::size_t>(spec_.ranks));
    row.gbs[static_cast<std::size_t>(from.rank)] = gbs;
  }

  std::vector<PathSpeeds> take_rows() {
    std::vector<PathSpeeds> rows;
    for (auto& [rails, row] : rows_) rows.push_back(std::move(row));
    return rows;
  }

 private:
  PathSpeeds& row_of(int rail, int from_rail) {
    const std::string& nic = spec_.nics[static_cast<std::size_t>(rail)].name;
    return rows_.try_emplace({rail, from_rail}, PathSpeeds{.nic = nic, .rail = rail, .from_rail = from_rail})
        .first->second;
  }

  const RankSpec& spec_;
  std::map<std::pair<int, int>, PathSpeeds> rows_;
};

// Each host's first rank, in order.
std::vector<int> find_leaders(const RankSpec& spec, Control& control) {
  const auto key = [](int rank) { return "host.local-ranks." + std::to_string(rank); };
  if (spec.local_rank == 0) control.publish(key(spec.rank), std::to_string(spec.local_ranks));
  std::vector<int> leaders;
  for (int rank = 0; rank < spec.ranks; rank += std::stoi(control.lookup(key(rank)))) leaders.push_back(rank);
  return leaders;
}

// Returns the rate at which each rail received from the peer. The amount of data grows until a pass takes
// `long_enough`. The better of two such passes counts, so that one delay cannot make a healthy path look slow.
std::vector<double> time_pair(Lanes& lanes, std::size_t rails, int peer, int crossing, Seconds long_enough) {
  const auto swap = [&](double own) {
    float theirs = 0;
    lanes.each([&](Lane& lane, std::size_t index) {
      const float swapped = lane.swap_with(peer, static_cast<float>(own));
      if (index == 0) theirs = swapped;
    });
    return std::max(static_cast<float>(own), theirs);
  };
  constexpr double most_floats = 1e9;
  std::vector<double> best(rails);
  double count = 16384;
  // The two ranks may leave the barrier some time apart.
  swap(0);
  for (int long_passes = 0; long_passes < 2;) {
    std::vector<double> gbs(lanes.size());
    const auto start = Clock::now();
    lanes.each([&](Lane& lane, std::size_t index) {
      gbs[index] = lane.gbs_with(peer, crossing, static_cast<std::uint64_t>(count));
    });
    const double seconds = swap(Seconds(Clock::now() - start).count());
    if (seconds < long_enough.count() && count < most_floats) {
      count *= std::clamp(1.3 * long_enough.count() / seconds, 1.3, 8.0);
      long_passes = 0;
      std::ranges::fill(best, 0);
      continue;
    }
    ++long_passes;
    for (std::size_t rail = 0; rail < rails; ++rail) {
      double slowest = gbs[rail];
      for (std::size_t index = rail; index < gbs.size(); index += rails) slowest = std::min(slowest, gbs[index]);
      best[rail] = std::max(best[rail], slowest * static_cast<double>(gbs.size()) / static_cast<double>(rails));
    }
  }
  return best;
}

}  // namespace

std::size_t partner_in_round(std::size_t player, std::size_t count, std::size_t round) {
  const std::size_t circle = round_robin_rounds(count);
  if (player == circle) return round;
  const std::size_t opposite = (2 * round + circle - player) % circle;
  return opposite == player && circle < count ? circle : opposite;
}

std::vector<PathSpeeds> dead_paths(const RankSpec& spec, const Lanes& lanes) {
  SpeedTable table(spec);
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const FabricLink& link = lanes[index].link();
    for (std::size_t channel = 0; channel < link.channels().size(); ++channel) {
      if (link.progress(channel).received == 0) table.set(lanes[index].rail(), link.channels()[channel].from, 0);
    }
  }
  return table.take_rows();
}

std::vector<PathSpeeds> time_paths(const RankSpec& spec, Control& control, Lanes& lanes) {
  const std::vector<int> leaders = find_leaders(spec, control);
  if (leaders.size() < 2) return {};
  const auto own = static_cast<std::size_t>(std::ranges::find(leaders, spec.rank) - leaders.begin());
  const auto rails = static_cast<int>(spec.nics.size());
  const std::size_t rounds = round_robin_rounds(leaders.size());
  // With many rounds, shorten each, to keep the whole to some seconds.
  const Seconds pass(std::clamp(4.0 / static_cast<double>(rounds) / crossings_of(spec), 0.005, 0.04));
  SpeedTable table(spec);
  for (int crossing = 0; crossing < crossings_of(spec); ++crossing) {
    for (std::size_t round = 0; round < rounds; ++round) {
      lanes.sum(0);
      const int peer = own < leaders.size() ? leaders[partner_in_round(own, leaders.size(), round)] : spec.rank;
      if (peer == spec.rank) continue;
      const std::vector<double> gbs = time_pair(lanes, spec.nics.size(), peer, crossing, pass);
      for (int rail = 0; rail < rails; ++rail) {
        table.set(rail, {.rank = peer, .rail = (rail + rails - crossing) % rails}, gbs[static_cast<std::size_t>(rail)]);
      }
    }
  }
  return spec.local_rank == 0 ? table.take_rows() : std::vector<PathSpeeds>();
}

std::vector<Standstill> standstills(const RankSpec& spec, const Lanes& lanes) {
  std::vector<Standstill> all;
  bool any_stalled = false;
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const Lane& lane = lanes[index];
    std::map<int, Standstill> by_rail;
    const auto with = [&](Endpoint peer) -> Standstill& {
      const std::vector<std::uint64_t> zeros(by_rail.contains(peer.rail) ? 0 : static_cast<std::size_t>(spec.ranks));
      return by_rail
          .try_emplace(peer.rail, Standstill{.nic = spec.nics[index % spec.nics.size()].name,
                                             .rail = lane.rail(),
                                             .peer_rail = peer.rail,
                                             .lane = static_cast<int>(index / spec.nics.size()),
                                             .offered = zeros,
                                             .awaited = zeros})
          .first->second;
    };
    for (std::size_t channel = 0; channel < lane.link().channels().size(); ++channel) {
      const auto& [to, from] = lane.link().channels()[channel];
      const Link::Progress posted = lane.link().posted(channel);
      const std::uint64_t received = lane.link().progress(channel).received;
      with(to).offered[static_cast<std::size_t>(to.rank)] = posted.sent;
      if (!lane.stalled() || posted.received == received) continue;
      with(from).awaited[static_cast<std::size_t>(from.rank)] = received + 1;
      any_stalled = true;
    }
    for (auto& [rail, standstill] : by_rail) all.push_back(std::move(standstill));
  }
  return any_stalled ? all : std::vector<Standstill>();
}

}  // namespace fabricgate::node::host
