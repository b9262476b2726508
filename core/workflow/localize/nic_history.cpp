#include "workflow/localize/nic_history.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::workflow {
namespace {

// Classifies the kernel's counters of a network interface, which an agent reports under port 0.
std::optional<CounterKind> kind_on_interface(const std::string& name) {
  if (name == "tx_bytes") return std::nullopt;
  return name == "carrier_down_count" ? CounterKind::link_flap : CounterKind::drop;
}

std::optional<CounterKind> kind_on_port(const std::vector<Counter>& known, const std::string& name) {
  const auto found = std::ranges::find_if(known, [&](const Counter& counter) { return matches(counter.name, name); });
  return found == known.end() || found->kind == CounterKind::sent ? std::nullopt : std::optional(found->kind);
}

}  // namespace

bool record_counters(const Subject& subject, const std::vector<Counter>& known, const std::vector<PortCounters>& before,
                     const std::vector<PortCounters>& after, double at_seconds, NicHistory& history) {
  bool flapped = false;
  for (const Nic& nic : subject.detection.nics) {
    std::uint64_t flaps = 0;
    for (const PortCounters& port : after) {
      const bool is_interface = port.port == 0 && port.device == nic.interface;
      if (!is_interface && (port.device != nic.name || port.port != nic.port)) continue;
      const auto earlier = std::ranges::find_if(
          before, [&](const PortCounters& other) { return other.device == port.device && other.port == port.port; });
      for (const auto& [name, value] : port.values) {
        const auto kind = is_interface ? kind_on_interface(name) : kind_on_port(known, name);
        if (!kind || earlier == before.end() || !earlier->values.contains(name)) continue;
        if (kind == CounterKind::link_flap && !history.flaps) history.flaps.emplace();
        const std::uint64_t rise = value - std::min(value, earlier->values.at(name));
        if (rise != 0) history.counter_increases[nic.name][name] += rise;
        // Several counters may each count the same flap.
        if (kind == CounterKind::link_flap) flaps = std::max(flaps, rise);
      }
    }
    if (flaps != 0) history.flaps->push_back({nic.name, at_seconds, flaps});
    flapped = flapped || flaps != 0;
  }
  return flapped;
}

void record_traffic(const std::vector<UsedNic>& carried, double busbw_gbs, NicHistory& history) {
  for (const UsedNic& nic : carried) {
    auto busy = std::ranges::find(history.busy, nic, &BusyNic::nic);
    if (busy == history.busy.end()) busy = history.busy.insert(busy, {.nic = nic});
    busy->best_gbs = std::max(busy->best_gbs, busbw_gbs);
  }
}

}  // namespace fabricgate::workflow
