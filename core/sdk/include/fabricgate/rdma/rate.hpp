// What a set of ports should carry. It counts what should work, so that a broken port cannot lower the bar.
#pragma once

#include <cmath>
#include <set>

#include "fabricgate/rdma/ports.hpp"

namespace fabricgate::rdma {

struct LineRate {
  std::optional<double> gbps;  // null when an input is unknown
  std::string basis;           // the arithmetic, or which input is unknown
  double estimate_gbps = 0;    // with guesses for what is unknown
};

namespace detail {

inline constexpr double unknown_model_gbps = 400;

inline std::string gbps_text(double gbps) {
  const long tenths = std::lround(gbps * 10);
  return std::to_string(tenths / 10) + (tenths % 10 == 0 ? "" : "." + std::to_string(tenths % 10)) + " Gb/s";
}

// InfiniBand falls back to its slowest rate when training fails; no modern card is run at that on purpose.
inline bool failed_to_train(const Port& port) {
  return port.fabric == Fabric::infiniband && port.rdma != nullptr && port.rdma->rate_gbps.value_or(100) <= 10 &&
         nominal_gbps(port.model) >= 100;
}

// A port with no link reports a rate that means nothing.
inline std::optional<double> linked_rate(const Port& port) {
  if (port.rdma == nullptr) return port.interface && port.interface->up ? port.interface->rate_gbps : std::nullopt;
  const bool linked = port.rdma->state == "ACTIVE" || port.rdma->state == "INIT" || port.rdma->state == "ARMED";
  return linked && !failed_to_train(port) ? port.rdma->rate_gbps : std::nullopt;
}

inline std::optional<double> best_rate_of_like(const Port& port, const std::vector<Port>& ports) {
  std::optional<double> best;
  for (const Port& other : ports) {
    if (same_model(port, other)) best = std::max(best, linked_rate(other));
  }
  return best;
}

// The ports of a card share its PCIe link.
struct Card {
  double ports_gbps = 0;
  std::optional<double> link_gbps;
};

inline std::string sum_text(const std::map<double, int>& counts) {
  std::vector<std::string> terms;
  for (const auto& [gbps, count] : counts) terms.push_back(std::to_string(count) + " x " + gbps_text(gbps));
  return join(terms, " + ");
}

}  // namespace detail

// Each physical port once, at the highest rate among its like, capped by its card's PCIe maximum.
inline LineRate line_rate(const std::vector<Port>& ports) {
  std::string unknown;
  std::set<std::string> cables;
  std::map<double, int> port_rates;
  std::map<std::string, detail::Card> cards;
  for (const Port& port : ports) {
    if (!cables.insert(port.cable()).second) continue;
    const auto rate = detail::best_rate_of_like(port, ports);
    const double gbps = rate.value_or(nominal_gbps(port.model).value_or(detail::unknown_model_gbps));
    ++port_rates[gbps];
    detail::Card& card = cards[port.card()];
    card.ports_gbps += gbps;
    if (port.physical != nullptr && !port.data_direct) card.link_gbps = pci::max_gbps(*port.physical);

    if (!unknown.empty()) continue;
    if (port.software()) {
      unknown = port.name() + " is software, and has no line rate";
    } else if (!rate) {
      unknown = "no port like " + port.label() + " has a link that shows its rate";
    } else if (!card.link_gbps && !port.data_direct) {
      unknown = "the PCIe maximum of " + port.name() + " is unknown";
    }
  }

  LineRate result{.basis = detail::sum_text(port_rates)};
  std::map<double, int> card_rates;
  bool capped = false;
  for (const auto& [name, card] : cards) {
    const double gbps = std::min(card.ports_gbps, card.link_gbps.value_or(card.ports_gbps));
    capped = capped || gbps < card.ports_gbps;
    ++card_rates[gbps];
    result.estimate_gbps += gbps;
  }
  if (capped) result.basis += ", capped by PCIe at " + detail::sum_text(card_rates);
  if (unknown.empty()) {
    result.gbps = result.estimate_gbps;
  } else {
    result.basis = unknown;
  }
  return result;
}

}  // namespace fabricgate::rdma
