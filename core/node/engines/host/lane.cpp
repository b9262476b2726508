#include "node/engines/host/lane.hpp"

#include <algorithm>
#include <limits>

namespace fabricgate::node::host {
namespace {

std::uint64_t scratch_floats(Capacity capacity) {
  return Ring::scratch_slots * capacity.message;
}

std::uint64_t slice_floats(Capacity capacity, std::size_t lanes) {
  return slice_of(capacity.buffer, lanes, 0).count;
}

std::unique_ptr<FabricLink> open_link(const RankSpec& spec, Info offer, std::span<float> memory) {
  const Neighbours neighbours{
      .rank = spec.rank, .previous = (spec.rank + spec.ranks - 1) % spec.ranks, .next = (spec.rank + 1) % spec.ranks};
  const auto open = offer->ep_attr->type == FI_EP_MSG ? open_connected_link : open_datagram_link;
  return open(std::move(offer), neighbours, memory, spec.secret);
}

}  // namespace

Lane::Lane(const RankSpec& spec, std::size_t index, Info offer, Capacity capacity, const ProgressMonitor& monitor)
    : index_(index),
      lanes_(spec.nics.size()),
      monitor_(monitor),
      pages_(scratch_floats(capacity) + 2 * slice_floats(capacity, lanes_) + 1),
      input_(pages_.floats().subspan(scratch_floats(capacity), slice_floats(capacity, lanes_))),
      output_(pages_.floats().subspan(scratch_floats(capacity) + input_.size(), input_.size())),
      link_(open_link(spec, std::move(offer), pages_.floats())),
      ring_(*link_, monitor_, spec.rank, spec.ranks, pages_.floats().first(scratch_floats(capacity))) {}

void Lane::connect(const std::string& next_address) {
  link_->connect(next_address, monitor_);
}

void Lane::touch_memory() {
  std::ranges::fill(pages_.floats(), 1.0F);
}

std::span<float> Lane::source(Placement placement) const {
  return placement == Placement::in_place ? output_ : input_;
}

void Lane::all_reduce(std::uint64_t count, Placement placement, int times) {
  const Slice slice = slice_of(count, lanes_, index_);
  ring_.all_reduce(source(placement).first(slice.count), output_.first(slice.count), times);
}

std::uint64_t Lane::checked_all_reduce(std::uint64_t count, Placement placement, const Pattern& pattern) {
  const Slice slice = slice_of(count, lanes_, index_);
  if (placement == Placement::out_of_place) {
    std::ranges::fill(output_.first(slice.count), std::numeric_limits<float>::quiet_NaN());
  }
  pattern.fill(source(placement).first(slice.count), slice.first);
  all_reduce(count, placement, 1);
  return pattern.count_wrong(output_.first(slice.count), slice.first);
}

float Lane::sum(float value) {
  const std::span<float> cell = pages_.floats().last(1);
  cell[0] = value;
  ring_.all_reduce(cell, cell);
  return cell[0];
}

}  // namespace fabricgate::node::host
