#include "attachments.hpp"
#include "fabricgate/text.hpp"
#include "lossless.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using std::to_string;

constexpr const char* path_check = "NCCL's path";

struct Traffic {
  int dscp = 0;
  std::optional<int> priority;  // the priority on which the NIC sends this traffic
  auto operator<=>(const Traffic&) const = default;
};

// Why a hop can drop the traffic. Empty if the files show no such reason.
using LossReason = std::string;

const std::string* setting_of(const NicSettings& nic, const char* key) {
  const auto found = nic.settings.find(key);
  return found == nic.settings.end() ? nullptr : &found->second;
}

std::optional<int> number_of(const NicSettings& nic, const char* key) {
  const std::string* text = setting_of(nic, key);
  return text == nullptr ? std::nullopt : to_number<int>(*text);
}

class PathTracer {
 public:
  PathTracer(const Context& context, Report& report) : context_(context), report_(report), attachments_(context) {}

  void follow(const NicSettings& nic) {
    const auto dscp = number_of(nic, setting::dscp);
    if (!dscp) return report_.not_checked(path_check, "the DSCP of NCCL's traffic is unknown", nic.node);
    const Traffic traffic{*dscp, number_of(nic, setting::priority)};
    if (const LossReason loss = at_nic(nic, traffic); !loss.empty())
      return report_loss(traffic, "the NIC", loss, {nic.node, nic.device});
    if (const auto* ends = attachments_.find(nic)) return enter(*ends, traffic);
    if (attachments_.knows_servers() || context_.fabric.switches.empty())
      return report_.not_checked("NCCL's path past the NIC", "no cable or subnet shows which switch it is connected to",
                                 nic.node);
    enter_every_leaf(traffic);
  }

  // Skips a DSCP that `path.lossy` has already reported.
  void compare_with_profile(const NicSettings& nic) {
    const auto dscp = number_of(nic, setting::dscp);
    if (!dscp || lossy_.contains(*dscp)) return;
    const auto differs = [&](const char* key, std::optional<int> wanted, const std::string& what, const char* remedy) {
      const auto value = number_of(nic, key);
      if (!wanted || !value || value == wanted) return false;
      report_.add(
          {"nic.setting",
           "NCCL's traffic has " + what + " " + to_string(*value) + ", but the profile requires " + to_string(*wanted),
           remedy},
          {{nic.node, nic.device}});
      return true;
    };
    if (differs(setting::dscp, context_.profile.dscp, "DSCP", "Set NCCL_IB_TC to the profile's DSCP times 4, plus 2."))
      return;
    differs(setting::priority, context_.profile.priority, "priority",
            "Use a DSCP that the NIC maps to the profile's lossless priority.");
  }

 private:
  void report_loss(const Traffic& traffic, const std::string& hop, const LossReason& loss, const End& end) {
    report_.checked(path_check);
    lossy_.insert(traffic.dscp);
    report_.add({"path.lossy",
                 "NCCL's traffic (DSCP " + to_string(traffic.dscp) + ") stops being lossless at " + hop + ": " + loss},
                {end});
  }

  LossReason skip(const char* step, const SwitchConfig& config) {
    report_.not_checked(std::string("NCCL's path through ") + step, "the files do not show this step", config.name);
    return {};
  }

  LossReason at_nic(const NicSettings& nic, const Traffic& traffic) {
    const std::string* trust = setting_of(nic, setting::trust);
    const std::string* pfc = setting_of(nic, setting::pfc);
    if (trust != nullptr && *trust == "pcp") return "the NIC trusts PCP, so it ignores the DSCP";
    if (trust == nullptr || pfc == nullptr || !traffic.priority) {
      report_.not_checked("NCCL's path through the NIC", "`doctor` could not read its trust mode, priority or PFC",
                          nic.node);
      return {};
    }
    report_.checked(path_check);
    const std::string priority = to_string(*traffic.priority);
    return has(split(*pfc, ","), priority) ? "" : "the NIC sends it on priority " + priority + ", which has no PFC";
  }

  LossReason at_adaptive_port(const SwitchConfig& config, const Traffic& traffic) {
    if (config.ar_running == false)
      return "adaptive routing is not running, so the switch has not loaded its PFC settings";
    if (traffic.priority.value_or(adaptive_priority) == adaptive_priority) return skip("the DSCP map", config);
    return "the NIC sends it on priority " + to_string(*traffic.priority) +
           ", but adaptive routing enables PFC only on priority " + to_string(adaptive_priority);
  }

  // With no DSCP map, the traffic class is unknown. The port is then certainly lossy only if it has no PFC at all, or
  // none on the priority that its NIC uses.
  LossReason at_unmapped_port(const FabricPort& place, const Traffic& traffic, bool faces_nic) {
    if (shows_pfc(place.config)) {
      if (place.port.pfc.none()) return "the port has no PFC";
      if (faces_nic && traffic.priority && !has(members(place.port.pfc), *traffic.priority))
        return "the NIC sends it on priority " + to_string(*traffic.priority) + ", which has no PFC on the port";
    }
    return skip("the DSCP map", place.config);
  }

  LossReason in_queue(const FabricPort& place, int traffic_class) {
    const NumberMap* queues = find_map(place.config.queue_maps, place.port.queue_map);
    if (queues == nullptr) return skip("the queue map", place.config);
    const int queue = mapped(*queues, traffic_class);
    if (queue == traffic_class) return {};
    return "class " + to_string(traffic_class) + " goes to queue " + to_string(queue) +
           ", but PFC pauses only the queue with the class's own number";
  }

  LossReason in_buffer(const FabricPort& place, int traffic_class) {
    const Headroom room = headroom(place, traffic_class);
    if (room == Headroom::present) return {};
    const auto assigned = [&](const auto& entry) {
      return headroom({{}, place.config, entry.second}, traffic_class) == Headroom::present;
    };
    if (room == Headroom::unassigned &&
        (!place.config.tables.contains(Table::buffers) || std::ranges::none_of(place.config.ports, assigned)))
      return skip("the buffers", place.config);
    return "class " + to_string(traffic_class) + " has no lossless buffer";
  }

  LossReason at_port(const FabricPort& place, const Traffic& traffic, bool faces_nic) {
    if (has_adaptive_routing(place.config) == true) return at_adaptive_port(place.config, traffic);
    if (place.port.unread.contains(Subject::pfc)) return skip("PFC", place.config);
    if (place.port.unread.contains(Subject::maps)) return at_unmapped_port(place, traffic, faces_nic);
    const NumberMap* classes = find_map(place.config.dscp_maps, dscp_map_name(place));
    if (classes == nullptr) return at_unmapped_port(place, traffic, faces_nic);
    if (!shows_pfc(place.config)) return skip("PFC", place.config);
    const int traffic_class = mapped(*classes, traffic.dscp);
    const std::string classification = "the port maps it to class " + to_string(traffic_class);
    if (!has(members(place.port.pfc), traffic_class)) return classification + ", which has no PFC on the port";
    if (faces_nic && traffic.priority && *traffic.priority != traffic_class)
      return classification + ", but the NIC sends it on priority " + to_string(*traffic.priority) +
             ", so the port's pause frames do not stop it";
    const LossReason loss = in_queue(place, traffic_class);
    return loss.empty() ? in_buffer(place, traffic_class) : loss;
  }

  LossReason at_end(const End& end, const Traffic& traffic, bool faces_nic) {
    const auto config = context_.fabric.switches.find(end.device);
    if (config == context_.fabric.switches.end()) {
      report_.not_checked("NCCL's path through a switch", "its configuration was not given", end.device);
      return {};
    }
    const auto port = config->second.ports.find(end.port);
    if (port == config->second.ports.end()) return skip("a cabled port", config->second);
    return at_port({end, config->second, port->second}, traffic, faces_nic);
  }

  // The NIC is connected to one of `ends`, so the path is certainly lossy only if all of those ports are lossy.
  void enter(const std::vector<End>& ends, const Traffic& traffic) {
    if (!entered_.emplace(&ends, traffic).second) return;
    std::vector<std::pair<const End*, LossReason>> losses;
    for (const End& end : ends) {
      if (LossReason loss = at_end(end, traffic, true); loss.empty()) {
        follow_uplinks(end.device, traffic);
      } else {
        losses.emplace_back(&end, std::move(loss));
      }
    }
    for (const auto& [end, loss] : losses) {
      if (losses.size() == ends.size()) {
        report_loss(traffic, "the NIC's switch port", loss, *end);
      } else {
        report_.not_checked("NCCL's path into the leaf",
                            "only some ports are lossless, and no cable shows which one the NIC uses", end->device);
      }
    }
  }

  void enter_every_leaf(const Traffic& traffic) {
    if (!everywhere_.insert(traffic).second) return;
    for (const auto& [name, config] : context_.fabric.switches) {
      if (tier_of(name) > 1) continue;
      const auto [ends, added] = whole_switches_.try_emplace(name);
      if (added) {
        for (const FabricPort& place : fabric_ports(config, context_.wiring)) ends->second.push_back(place.end);
      }
      enter(ends->second, traffic);
    }
  }

  int tier_of(const std::string& device) const {
    const auto found = context_.wiring.tiers.find(device);
    return found == context_.wiring.tiers.end() ? 1 : found->second;
  }

  bool passes(const End& end, const Traffic& traffic, const char* hop) {
    const LossReason loss = at_end(end, traffic, false);
    if (!loss.empty()) report_loss(traffic, hop, loss, end);
    return loss.empty();
  }

  // Each switch is visited once for each kind of traffic, however many NICs send through it.
  void follow_uplinks(const std::string& leaf, const Traffic& traffic) {
    const Wiring& wiring = context_.wiring;
    for (std::vector<std::string> waiting{leaf}; !waiting.empty();) {
      const std::string device = std::move(waiting.back());
      waiting.pop_back();
      if (!followed_.emplace(device, traffic).second) continue;
      for (auto at = wiring.link_at.lower_bound({device, ""}); at != wiring.link_at.end(); ++at) {
        if (at->first.device != device) break;
        const End& peer = *wiring.peer_of(at->first);
        if (tier_of(peer.device) < tier_of(device)) continue;
        if (passes(at->first, traffic, "an uplink") && passes(peer, traffic, "the far end of an uplink"))
          waiting.push_back(peer.device);
      }
    }
  }

  const Context& context_;
  Report& report_;
  NicAttachments attachments_;
  std::map<std::string, std::vector<End>> whole_switches_;
  std::set<int> lossy_;
  std::set<Traffic> everywhere_;
  std::set<std::pair<const std::vector<End>*, Traffic>> entered_;
  std::set<std::pair<std::string, Traffic>> followed_;
};

}  // namespace

void check_paths(const Context& context, Report& report) {
  if (context.fabric.nics.empty()) return report.not_checked(path_check, "no `doctor` result was given");
  PathTracer tracer(context, report);
  for (const NicSettings& nic : context.fabric.nics) tracer.follow(nic);
  for (const NicSettings& nic : context.fabric.nics) tracer.compare_with_profile(nic);
}

}  // namespace switch_audit
