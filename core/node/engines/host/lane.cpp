#include "node/engines/host/lane.hpp"

#include <algorithm>
#include <limits>

namespace fabricgate::node::host {
namespace {

// A greeting fills more than one jumbo frame, so that a path which drops full-sized packets is found at once.
constexpr std::uint64_t greeting_floats = 3072;

std::unique_ptr<FabricLink> open_link(const RankSpec& spec, int rail, Info offer, std::span<float> memory) {
  std::ranges::fill(memory, 1.0F);
  const auto open = offer->ep_attr->type == FI_EP_MSG ? open_connected_link : open_datagram_link;
  return open({.offer = std::move(offer),
               .own = {.rank = spec.rank, .rail = rail},
               .channels = channels_of(spec, rail),
               .memory = memory,
               .secret = spec.secret});
}

std::span<float> part_of(std::span<float> buffer, const Piece& piece) {
  return buffer.subspan(piece.offset, piece.place.count);
}

}  // namespace

Lane::Lane(const RankSpec& spec, int rail, Info offer, Capacity capacity, const ProgressMonitor& monitor)
    : spec_(spec),
      rail_(rail),
      lengths_(capacity.lengths),
      monitor_(monitor),
      pages_(capacity.scratch + 2 * capacity.buffer + greeting_floats),
      scratch_(pages_.floats().first(capacity.scratch)),
      input_(pages_.floats().subspan(capacity.scratch, capacity.buffer)),
      output_(pages_.floats().subspan(capacity.scratch + capacity.buffer, capacity.buffer)),
      small_(pages_.floats().last(greeting_floats)),
      link_(open_link(spec, rail, std::move(offer), pages_.floats())),
      poller_(*link_, monitor_),
      ring_(poller_, spec.rank, spec.ranks, lengths_, scratch_) {}

void Lane::connect(const std::vector<std::string>& addresses, std::optional<Seconds> patience) {
  link_->connect(addresses, small_.first(std::min(greeting_floats, lengths_.longest)), monitor_, patience);
}

std::span<float> Lane::source(Placement placement) const {
  return placement == Placement::in_place ? output_ : input_;
}

Exchange Lane::exchange_for(const Layout& layout, Placement placement) const {
  Exchange exchange{.flow_length = layout.longest_piece()};
  const auto rails = static_cast<int>(spec_.nics.size());
  for (std::size_t index = 0; index < link_->channels().size(); ++index) {
    const auto& [to, from] = link_->channels()[index];
    const int crossing = (to.rail + rails - rail_) % rails;
    exchange.sends.push_back({index, part_of(source(placement), layout.input(to.rank, crossing))});
    exchange.receives.push_back({index, part_of(output_, layout.output(from.rank, crossing))});
  }
  const bool keeps_a_block = needs_mesh(spec_) || spec_.ranks == 1;
  for (int crossing = 0; keeps_a_block && placement == Placement::out_of_place && crossing < crossings_of(spec_);
       ++crossing) {
    const Piece own = layout.input(spec_.rank, crossing);
    exchange.copies.push_back({.from = part_of(input_, own), .to = part_of(output_, own).data()});
  }
  return exchange;
}

void Lane::run(const Layout& layout, Placement placement, int times) {
  if (traits_of(spec_.collective).point_to_point)
    return run_exchange(poller_, exchange_for(layout, placement), lengths_, times);
  const std::span<float> spare = placement == Placement::in_place ? input_ : output_;
  ring_.run(spec_.collective,
            {.input = source(placement).first(layout.size()),
             .output = output_.first(layout.size()),
             .spare = spare.first(layout.size())},
            times);
}

std::uint64_t Lane::run_checked(const Layout& layout, Placement placement, const Pattern& pattern) {
  std::ranges::fill(output_.first(layout.size()), std::numeric_limits<float>::quiet_NaN());
  for (const Piece& piece : layout.inputs()) pattern.fill(part_of(source(placement), piece), piece.place.first);
  run(layout, placement, 1);
  std::uint64_t wrong = 0;
  for (const Piece& piece : layout.outputs()) wrong += pattern.count_wrong(part_of(output_, piece), piece.place.first);
  return wrong;
}

float Lane::sum(float value) {
  const std::span<float> cell = small_.first(1);
  cell[0] = value;
  ring_.run(Collective::all_reduce, {.input = cell, .output = cell});
  return cell[0];
}

float Lane::swap_with(int peer, float value) {
  small_[0] = value;
  run_exchange(poller_,
               {.flow_length = 1,
                .sends = {{channel_with(spec_, peer, 0, true), small_.first(1)}},
                .receives = {{channel_with(spec_, peer, 0, false), small_.last(1)}}},
               lengths_);
  return small_.back();
}

double Lane::gbs_with(int peer, int crossing, std::uint64_t count) {
  const std::uint64_t times = (count - 1) / input_.size() + 1;
  const std::uint64_t each = (count - 1) / times + 1;
  const auto start = Clock::now();
  const auto end = stream(poller_, {channel_with(spec_, peer, crossing, true), input_.first(each)},
                          {channel_with(spec_, peer, crossing, false), output_.first(each)}, lengths_, times);
  return static_cast<double>(times * each * sizeof(float)) / Seconds(end - start).count() / 1e9;
}

}  // namespace fabricgate::node::host
