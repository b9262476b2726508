#include <array>

#include "base/finding_id.hpp"
#include "fabricgate/interfaces.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/text.hpp"
#include "judge/readiness/checks.hpp"
#include "model/fabric_rules.hpp"

namespace fabricgate::judge::doctor {
namespace {

constexpr std::array<std::string_view, 12> level_names{"LOC", "NVL", "NVB", "C2C", "PIX", "PXB",
                                                       "P2C", "PXN", "PHB", "SYS", "NET", "DIS"};
// The levels that the numbers 0 to 4 mean in NCCL_NET_GDR_LEVEL and NCCL_P2P_LEVEL. The distances in NCCL's log are
// numbered differently.
constexpr std::array<std::string_view, 5> numbered_levels{"LOC", "PIX", "PXB", "PHB", "SYS"};

void check_level(const NodeFacts& node, const std::string& name, const std::string& value, ReadinessReport& report) {
  if (value.empty() || has(level_names, value)) return;
  const auto warn = [&](const char* id, const std::string& effect, const std::string& meant) {
    report.add(node_finding(node, "", id, name + "=" + value + " " + effect, "Set " + name + " to " + meant + ".",
                            Severity::warning));
  };
  if (std::size_t number = 0; std::from_chars(value.data(), value.data() + value.size(), number).ec == std::errc()) {
    const std::string level(numbered_levels[std::min(number, numbered_levels.size() - 1)]);
    return warn("env.level-number"_id, "means " + level + "; these numbers differ from the distances in NCCL's log",
                level + ", or to the name of the level that you intended");
  }
  const auto meant =
      std::ranges::find_if(level_names, [&](std::string_view level) { return matches(level, trim(value)); });
  warn("env.level-ignored"_id, "is ignored: NCCL accepts only its own level names, in capitals",
       meant != level_names.end() ? std::string(*meant) : "one of " + join(numbered_levels));
}

void check_socket_interface(const CheckedNode& checked_node, ReadinessReport& report) {
  const NodeFacts& node = checked_node.node;
  const std::string list = value_of(checked_node.env, "NCCL_SOCKET_IFNAME");
  if (list.empty() || checked_node.engine != Engine::nccl || node.interfaces.empty() ||
      socket_interface(node, list) != nullptr)
    return;
  // A captured tree may omit the loopback interface.
  if (node.captured && nccl_list_selects(list, "lo")) return;
  const NetInterface* usual = socket_interface(node);
  report.add(node_finding(
      node, "", "env.socket-ifname"_id,
      "NCCL_SOCKET_IFNAME=" + list + " matches no interface that is up with an address, so NCCL cannot start",
      "Correct the setting." + (usual != nullptr ? " The node's usual interface is " + usual->name + "." : "")));
}

}  // namespace

void check_env_script(const CheckedNode& checked_node, const Description& fabric, ReadinessReport& report) {
  const NodeFacts& node = checked_node.node;
  if (fabric.env_scripts.empty() || checked_node.engine != Engine::nccl) return;
  const bool known = node.scripts.contains(fabric.name);
  if (!report.can_make("the vendor's env script", known, "the node's facts do not show it", node.host)) return;
  if (const std::string why = why_script_fails(node, fabric); !why.empty())
    report.add(node_finding(node, "", "env.script"_id, why));
}

void check_settings(const CheckedNode& checked_node, ReadinessReport& report) {
  report.can_make("settings", checked_node.node.process.has_value(), "the node's environment is unknown",
                  checked_node.node.host);
  check_socket_interface(checked_node, report);
  for (const char* name : {"NCCL_NET_GDR_LEVEL", "NCCL_P2P_LEVEL"}) {
    if (const auto setting = checked_node.env.find(name); setting != checked_node.env.end()) {
      check_level(checked_node.node, name, setting->second, report);
    }
  }
}

}  // namespace fabricgate::judge::doctor
