#include "judge/verdict/counters.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

std::string volume(std::uint64_t bytes) {
  return format_figure(static_cast<double>(bytes) / 1e6) + " MB";
}

// How much a counter rose. If it fell from the upper half of the 32-bit range, assume that it wrapped around. If it
// fell from any other value, it was reset, and the result is null.
std::optional<std::uint64_t> rise(std::uint64_t before, std::uint64_t after) {
  if (after >= before) return after - before;
  constexpr std::uint64_t wrap = std::uint64_t{1} << 32U;
  return before < wrap && before >= wrap / 2 ? std::optional(after + wrap - before) : std::nullopt;
}

template <class Port>
const Port* find_port(const std::vector<Port>& ports, const Nic& nic) {
  const auto found =
      std::ranges::find_if(ports, [&](const Port& port) { return port.device == nic.name && port.port == nic.port; });
  return found == ports.end() ? nullptr : &*found;
}

void report_rise(CounterKind kind, const std::string& counters, const std::string& host, const Nic& nic,
                 Judgement& judgement) {
  Finding finding{.id = "counters." + std::string(name_of(kind)),
                  .severity = Severity::warning,
                  .node = host,
                  .device = nic.name,
                  .message = "during the run, " + counters};
  std::ranges::replace(finding.id, '_', '-');
  if (kind == CounterKind::link_flap) {
    finding.severity = Severity::error;
  } else if (kind == CounterKind::pause || kind == CounterKind::congestion) {
    finding.severity = Severity::info;
  }
  judgement.findings.push_back(finding);
}

NicTraffic read_nic(const NodeCounters& node, const Nic& nic, const std::vector<Counter>& known, Judgement& judgement) {
  NicTraffic traffic{nic.name};
  const PortCounters* before = find_port(node.before, nic);
  const PortCounters* after = find_port(node.after, nic);
  const RdmaPort* port = find_port(node.node.ports, nic);
  if (before == nullptr || after == nullptr || port == nullptr) return traffic;
  if (before->state == "ACTIVE" && after->state != "ACTIVE" && !after->state.empty()) {
    judgement.findings.insert(
        judgement.findings.begin(),
        {.id = "port.down"_id,
         .node = node.node.host,
         .device = nic.name,
         .message = fmt::format("port {} of {} went {} during the run", nic.port, nic.name, after->state),
         .remedy = "Check the NIC's cable and the switch port, and see dmesg."});
  }
  std::map<CounterKind, std::vector<std::string>> risen;
  for (const Counter& counter : known) {
    for (const auto& [name, value] : after->values) {
      if (!matches(counter.name, name) || !matches(counter.driver, port->driver) || !before->values.contains(name))
        continue;
      const std::uint64_t earlier = before->values.at(name);
      if (counter.kind == CounterKind::sent) {
        // Ignore a traffic counter that fell, because it may have wrapped many times. Also ignore one at UINT32_MAX,
        // where old 32-bit counters stop.
        if (!traffic.sent_bytes && value >= earlier && value != UINT32_MAX)
          traffic.sent_bytes = (value - earlier) * static_cast<std::uint64_t>(counter.bytes);
      } else if (const auto steps = rise(earlier, value); steps.value_or(0) != 0) {
        traffic.risen[name] = *steps;
        risen[counter.kind].push_back(name + " rose by " + std::to_string(*steps));
      }
    }
  }
  for (const auto& [kind, counters] : risen) report_rise(kind, join(counters), node.node.host, nic, judgement);
  return traffic;
}

void judge_balance(const NodeResult& node, Judgement& judgement) {
  std::vector<std::uint64_t> loads;
  for (const NicTraffic& nic : node.traffic) loads.push_back(*nic.sent_bytes);
  std::ranges::sort(loads);
  const std::uint64_t usual = loads[loads.size() / 2] != 0 ? loads[loads.size() / 2] : loads.back();
  for (const NicTraffic& nic : node.traffic) {
    if (*nic.sent_bytes >= usual / 3) continue;
    judgement.findings.push_back({.id = *nic.sent_bytes < usual / 100 ? "counters.idle-nic"_id : "counters.lopsided"_id,
                                  .severity = Severity::warning,
                                  .node = node.name,
                                  .device = nic.name,
                                  .message = nic.name + " sent " + volume(*nic.sent_bytes) +
                                             ", while a typical NIC on this node sent " + volume(usual)});
  }
}

}  // namespace

void judge_counters(const std::vector<NodeCounters>& nodes, const std::vector<Counter>& known, Collective collective,
                    int operations, Judgement& judgement) {
  const CollectiveTraits& traits = traits_of(collective);
  std::uint64_t all_sizes = 0;
  for (const Row& row : judgement.check.rows) all_sizes += row.bytes * static_cast<std::uint64_t>(operations);
  std::vector<std::string> unread;
  bool sent_too_little = false;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    NodeResult& result = judgement.check.nodes[index];
    for (const Nic& nic : nodes[index].nics) {
      if (nic.usable) result.traffic.push_back(read_nic(nodes[index], nic, known, judgement));
    }
    const auto least =
        static_cast<std::uint64_t>(static_cast<double>(all_sizes) * traits.least_sent(nodes[index].spread));
    result.least_sent_bytes = least;
    std::uint64_t total = 0;
    for (const NicTraffic& nic : result.traffic) total += nic.sent_bytes.value_or(0);
    if (result.traffic.empty() ||
        !std::ranges::all_of(result.traffic, [](const NicTraffic& nic) { return nic.sent_bytes.has_value(); })) {
      unread.push_back(result.name);
    } else if (total < least / 2) {
      sent_too_little = true;
      judgement.findings.push_back({.id = "counters.no-traffic"_id,
                                    .message = "the compute NICs of " + result.name + " sent " + volume(total) +
                                               ", but the " + std::string(traits.words) + " needs at least " +
                                               volume(least) + ", so its traffic took another path"});
    } else if (nodes[index].uses_every_nic && judgement.check.completed) {
      judge_balance(result, judgement);
    }
  }
  TransportResult& transport = judgement.check.transport;
  if (sent_too_little) transport.counter_proof = transport.proof = Proof::disproven;
  if (!sent_too_little && unread.empty() && all_sizes != 0) transport.counter_proof = Proof::proven;
  if (!unread.empty()) {
    judgement.findings.push_back({.id = "counters.not-checked"_id,
                                  .severity = Severity::info,
                                  .message = "traffic was not checked on " + fold_hosts(unread) +
                                             ", because a NIC has no usable counter of RDMA traffic"});
  }
}

}  // namespace fabricgate::judge
