// The line rate of a set of ports. Broken ports count as if they worked, so that a fault cannot lower the floor.
#pragma once

#include <cmath>

#include "fabricgate/rdma/links.hpp"

namespace fabricgate::rdma {

struct LineRate {
  std::optional<double> gbps;  // null when a rate is unknown
  std::string basis;           // the arithmetic, or which rate is unknown
  double estimate_gbps = 0;    // assumes the highest plausible value for each unknown rate
  double payload_gbps = 0;     // the estimate minus PCIe overhead, where a slot is the limit
};

namespace detail {

inline constexpr double unknown_model_gbps = 400;

inline std::string gbps_text(double gbps) {
  const long tenths = std::lround(gbps * 10);
  return std::to_string(tenths / 10) + (tenths % 10 == 0 ? "" : "." + std::to_string(tenths % 10)) + " Gb/s";
}

// InfiniBand falls back to its slowest rate when link training fails. Nobody runs a modern card at that rate on
// purpose.
inline bool failed_to_train(const Port& port) {
  return port.fabric == Fabric::infiniband && port.rdma != nullptr && port.rdma->rate_gbps.value_or(100) <= 10 &&
         nominal_gbps(port.model) >= 100;
}

// The port's rate, or null if it has no link, because the rate that it then reports is meaningless.
inline std::optional<double> linked_rate(const Port& port) {
  if (port.rdma == nullptr) return port.interface && port.interface->up ? port.interface->rate_gbps : std::nullopt;
  const bool linked = port.rdma->state == "ACTIVE" || port.rdma->state == "INIT" || port.rdma->state == "ARMED";
  return linked && !failed_to_train(port) ? port.rdma->rate_gbps : std::nullopt;
}

inline std::optional<double> linked_rate(const Link& link) {
  if (link.plane == nullptr) return linked_rate(*link.port);
  return link.is_up() ? link.plane->interface->rate_gbps : std::nullopt;
}

inline std::optional<double> best_rate_of_model(const Link& link, const std::vector<Link>& links) {
  std::optional<double> best;
  for (const Link& other : links) {
    if (same_model(*link.port, *other.port)) best = std::max(best, linked_rate(other));
  }
  return best;
}

// A VF that spans several planes reports the rate of only one. In a VM, the only sign of such a card is its Data Direct
// function.
inline bool may_hide_planes(const Port& port) {
  if (port.rdma == nullptr || port.fabric != Fabric::roce || port.rdma->rate_covers_planes || !port.planes.empty())
    return false;
  if (port.is_virtual()) return port.unseen_planes > 0 || (port.model.listed != nullptr && port.model.listed->planes);
  return port.data_direct && !nominal_gbps(port.model);
}

// The ports of a card share its PCIe link.
struct Card {
  double ports_gbps = 0;
  std::optional<double> slot_gbps;
  const Port* vf_with_hidden_planes = nullptr;  // a VF that may span more planes than are visible
};

// The highest rate that a card with hidden planes could have. Null if its visible links already reach that rate.
inline std::optional<double> with_unseen_planes(const Card& card) {
  if (card.vf_with_hidden_planes == nullptr) return std::nullopt;
  constexpr int most_planes = 4;
  const Port& vf = *card.vf_with_hidden_planes;
  const double most = vf.unseen_planes > 0 ? card.ports_gbps * (1 + vf.unseen_planes)
                                           : nominal_gbps(vf.model).value_or(card.ports_gbps * most_planes);
  return most > card.ports_gbps ? std::optional(most) : std::nullopt;
}

inline std::string sum_text(const std::map<double, int>& counts) {
  std::vector<std::string> terms;
  for (const auto& [gbps, count] : counts) terms.push_back(std::to_string(count) + " x " + gbps_text(gbps));
  return join(terms, " + ");
}

}  // namespace detail

// Counts each link once, at the best rate of any link of its model, capped by its card's PCIe slot if that is known.
inline LineRate line_rate(const std::vector<Port>& ports) {
  const std::vector<Link> links = links_of(ports);
  std::vector<std::string> unknown;
  std::map<double, int> link_rates;
  std::map<std::string, detail::Card> cards;
  for (const Link& link : links) {
    const Port& port = *link.port;
    const auto rate = detail::best_rate_of_model(link, links);
    const double gbps = rate.value_or(nominal_gbps(port.model).value_or(detail::unknown_model_gbps));
    ++link_rates[gbps];
    detail::Card& card = cards[port.card()];
    card.ports_gbps += gbps;
    card.slot_gbps = port.slot_gbps;
    if (detail::may_hide_planes(port)) card.vf_with_hidden_planes = &port;
    if (port.software()) unknown.push_back(port.name() + " is a software device, and has no line rate");
    if (!rate)
      unknown.push_back("neither " + port.label() + " nor another port of its model is up and reports its rate");
  }

  LineRate result{.basis = detail::sum_text(link_rates)};
  std::map<double, int> card_rates;
  bool capped = false;
  for (const auto& [name, card] : cards) {
    const auto most = detail::with_unseen_planes(card);
    if (most)
      unknown.push_back(card.vf_with_hidden_planes->name() +
                        " is a virtual function that may span more planes than it shows");
    const double ports_gbps = most.value_or(card.ports_gbps);
    const double slot_gbps = card.slot_gbps.value_or(HUGE_VAL);
    capped = capped || slot_gbps < ports_gbps;
    ++card_rates[std::min(ports_gbps, slot_gbps)];
    result.estimate_gbps += std::min(ports_gbps, slot_gbps);
    result.payload_gbps += std::min(ports_gbps, slot_gbps * pci::payload_share);
  }
  if (capped) result.basis += ", capped by PCIe at " + detail::sum_text(card_rates);
  if (unknown.empty()) {
    result.gbps = result.estimate_gbps;
  } else {
    result.basis = unknown.front();
  }
  return result;
}

}  // namespace fabricgate::rdma
