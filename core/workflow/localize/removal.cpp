#include "workflow/localize/removal.hpp"

#include "base/host_list.hpp"
#include "cluster/kubernetes/cluster.hpp"
#include "cluster/launchers/scheduler.hpp"
#include "fabricgate/shell.hpp"
#include "model/checks.hpp"

namespace fabricgate::workflow {
namespace {

constexpr std::size_t longest_reason = 160;

std::string symptom_of(const FaultyNode& fault) {
  if (fault.intermittent) return "intermittent";
  const bool is_slow = fault.busbw_gbs || fault.alone_gbs;
  const Method method = fault.found_with.empty() ? Method() : fault.found_with.front().method;
  const Check* check = find_check(method.check);
  if (!is_slow && (check == nullptr || fault.failed_with.empty()))
    return fault.repair && !fault.repair->cause.empty() ? fault.repair->cause : "failed a check";
  if (check == nullptr) return "slow";
  return (is_slow ? "slow " : "failed ") + std::string(method.cross_rail ? "cross-rail " : "") +
         std::string(traits_of(check->collective).words);
}

}  // namespace

std::string drain_reason(const FaultyNode& fault) {
  std::string part = fault.nic ? "NIC " + *fault.nic : "";
  if (fault.repair && fault.repair->part != Repair::unknown_part) part = fault.repair->part;
  std::string reason(cluster::own_reason_prefix);
  if (part.empty()) {
    reason += symptom_of(fault);
  } else {
    reason += fault.nic ? part : part + ", " + symptom_of(fault);
  }
  // A node names its own devices, and sinfo must show the reason on one line.
  std::ranges::replace_if(reason, [](char letter) { return letter < ' ' || letter > '~' || letter == '"'; }, '?');
  return reason.substr(0, longest_reason);
}

std::vector<std::string> removal_commands(const std::vector<FaultyNode>& faulty, const std::string& launcher) {
  std::vector<std::string> commands;
  if (faulty.empty()) return commands;
  if (launcher != "kubernetes") {
    for (const FaultyNode& fault : faulty) {
      commands.push_back("scontrol update NodeName=" + shell_word(fault.node) +
                         " State=DRAIN Reason=" + shell_word(drain_reason(fault)));
    }
  }
  if (launcher == "slurm") return commands;
  std::string cordon = "kubectl cordon";
  for (const FaultyNode& fault : faulty) {
    commands.push_back("kubectl annotate --overwrite node " + shell_word(fault.node) + " " +
                       cluster::kubernetes::cordon_annotation + "=" + shell_word(drain_reason(fault)));
    cordon += " " + shell_word(fault.node);
  }
  commands.push_back(cordon);
  return commands;
}

std::string resume_command(const std::vector<std::string>& nodes, const std::string& launcher) {
  if (launcher == "slurm")
    return "scontrol update NodeName=" + shell_word(fold_hosts(nodes, max_hosts)) + " State=RESUME";
  std::string command = "kubectl uncordon";
  for (const std::string& node : nodes) command += " " + shell_word(node);
  return command;
}

}  // namespace fabricgate::workflow
