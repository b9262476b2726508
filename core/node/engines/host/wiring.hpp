// Who each lane is connected to, and which part of the buffers it carries.
#pragma once

#include "model/protocol/rank.hpp"
#include "node/engines/host/link.hpp"

namespace fabricgate::node::host {

// One NIC of one rank. A rail is an index into RankSpec::nics.
struct Endpoint {
  int rank = 0;
  int rail = 0;
  auto operator<=>(const Endpoint&) const = default;
};

struct Channel {
  Endpoint to;
  Endpoint from;
};

// Whether every rank is connected to every other. If not, the ranks form a ring.
bool needs_mesh(const RankSpec& spec);
// How many rails each NIC sends to. Crossing x leads from rail i to rail i + x.
int crossings_of(const RankSpec& spec);

// The channels of a lane on `rail`, by crossing and then by how many ranks ahead they lead.
std::vector<Channel> channels_of(const RankSpec& spec, int rail);
// The index of the channel that sends to rank `peer`, or else of the one that receives from it.
std::size_t channel_with(const RankSpec& spec, int peer, int crossing, bool sends);

// A run of floats in a lane's own buffer.
struct Piece {
  std::uint64_t offset = 0;
  Slice place;  // where it belongs in the rank's whole input or output
};

// Where a lane keeps its share of one operation. Lane i is on rail i modulo the number of rails. It has an equal share
// of every block, cut once more for each crossing.
class Layout {
 public:
  // `count` is Buffers::count. The first `lanes` lanes share the work.
  Layout(const RankSpec& spec, std::uint64_t count, std::size_t lane, std::size_t lanes);

  // How many floats of each buffer the lane uses.
  std::uint64_t size() const { return blocks_ * crossings_ * stride_; }
  // The same on every lane of every rank.
  std::uint64_t longest_piece() const { return share_of(0, 0).count; }
  Piece input(int block, int crossing) const;
  Piece output(int block, int crossing) const;
  std::vector<Piece> inputs() const { return pieces(traits_.splits_input, &Layout::input); }
  std::vector<Piece> outputs() const { return pieces(traits_.splits_output, &Layout::output); }

 private:
  Slice share_of(std::uint64_t lane, int crossing) const;
  // The lane that sends to this one over a crossing.
  std::uint64_t lane_behind(int crossing) const;
  Piece piece(int block, int crossing, std::uint64_t sender, bool split) const;
  std::vector<Piece> pieces(bool split, Piece (Layout::*piece_of)(int, int) const) const;

  const RankSpec& spec_;
  const CollectiveTraits& traits_;
  std::uint64_t count_;
  std::uint64_t lane_;
  std::uint64_t lanes_;
  std::uint64_t blocks_;
  std::uint64_t crossings_;
  std::uint64_t stride_ = 0;
};

}  // namespace fabricgate::node::host
