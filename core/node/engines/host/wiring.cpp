#include "node/engines/host/wiring.hpp"

namespace fabricgate::node::host {
namespace {

int wrapped(int index, int count) {
  return (index + count) % count;
}

int peers_of(const RankSpec& spec) {
  return needs_mesh(spec) ? spec.ranks - 1 : std::min(spec.ranks - 1, 1);
}

}  // namespace

bool needs_mesh(const RankSpec& spec) {
  const CollectiveTraits& traits = traits_of(spec.collective);
  return traits.splits_input && traits.splits_output;
}

int crossings_of(const RankSpec& spec) {
  return spec.cross_rail && needs_mesh(spec) ? static_cast<int>(spec.nics.size()) : 1;
}

std::vector<Channel> channels_of(const RankSpec& spec, int rail) {
  const auto rails = static_cast<int>(spec.nics.size());
  std::vector<Channel> channels;
  for (int crossing = 0; crossing < crossings_of(spec); ++crossing) {
    for (int ahead = 1; ahead <= peers_of(spec); ++ahead) {
      channels.push_back(
          {.to = {.rank = wrapped(spec.rank + ahead, spec.ranks), .rail = wrapped(rail + crossing, rails)},
           .from = {.rank = wrapped(spec.rank - ahead, spec.ranks), .rail = wrapped(rail - crossing, rails)}});
    }
  }
  return channels;
}

std::size_t channel_with(const RankSpec& spec, int peer, int crossing, bool sends) {
  const int ahead = wrapped(sends ? peer - spec.rank : spec.rank - peer, spec.ranks);
  const int channel = crossing * peers_of(spec) + ahead - 1;
  return static_cast<std::size_t>(channel);
}

Layout::Layout(const RankSpec& spec, std::uint64_t count, std::size_t lane, std::size_t lanes)
    : spec_(spec),
      traits_(traits_of(spec.collective)),
      count_(count),
      lane_(lane),
      lanes_(lanes),
      blocks_(traits_.splits_input || traits_.splits_output ? static_cast<std::uint64_t>(spec.ranks) : 1),
      crossings_(static_cast<std::uint64_t>(crossings_of(spec))) {
  for (int crossing = 0; crossing < crossings_of(spec); ++crossing) {
    stride_ = std::max({stride_, share_of(lane, crossing).count, share_of(lane_behind(crossing), crossing).count});
  }
}

Piece Layout::input(int block, int crossing) const {
  return piece(block, crossing, lane_, traits_.splits_input);
}

Piece Layout::output(int block, int crossing) const {
  return piece(block, crossing, block == spec_.rank ? lane_ : lane_behind(crossing), traits_.splits_output);
}

Slice Layout::share_of(std::uint64_t lane, int crossing) const {
  return slice_of(count_, lanes_ * crossings_, lane * crossings_ + static_cast<std::uint64_t>(crossing));
}

std::uint64_t Layout::lane_behind(int crossing) const {
  const std::uint64_t rails = spec_.nics.size();
  return lane_ - lane_ % rails + (lane_ + rails - static_cast<std::uint64_t>(crossing)) % rails;
}

Piece Layout::piece(int block, int crossing, std::uint64_t sender, bool split) const {
  const std::uint64_t index = static_cast<std::uint64_t>(block) % blocks_;
  const Slice share = share_of(sender, crossing);
  return {.offset = (index * crossings_ + static_cast<std::uint64_t>(crossing)) * stride_,
          .place = {.first = (split ? index * count_ : 0) + share.first, .count = share.count}};
}

// A buffer that is not split takes the place of the rank's own block.
std::vector<Piece> Layout::pieces(bool split, Piece (Layout::*piece_of)(int, int) const) const {
  std::vector<Piece> all;
  for (int block = 0; block < spec_.ranks; ++block) {
    if (!split && block != spec_.rank) continue;
    for (int crossing = 0; crossing < crossings_of(spec_); ++crossing)
      all.push_back((this->*piece_of)(block, crossing));
  }
  return all;
}

}  // namespace fabricgate::node::host
