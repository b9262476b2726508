#include "workflow/localize/repair.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/readiness/readiness.hpp"

namespace fabricgate::workflow {
namespace {

enum class PartKind { nic, nics, gpus, software };  // nics: the finding does not say which

struct PartRule {
  std::string_view ids;  // a pattern
  PartKind kind;         // for a finding that names no device
  const char* label;
};

// Causes come before their effects, and hardware before software. The first match counts.
constexpr std::array part_rules{PartRule{"port.*", PartKind::nics, "compute NICs"},
                                PartRule{"pcie.*", PartKind::nics, "PCIe slots"},
                                PartRule{"nic.no-driver"_id, PartKind::nics, "compute NICs"},
                                PartRule{"nic.missing"_id, PartKind::nics, "missing NIC"},
                                PartRule{"gpu.driver"_id, PartKind::gpus, "GPU driver"},
                                PartRule{"gpu.link"_id, PartKind::gpus, "GPU links"},
                                PartRule{"gpu.*", PartKind::gpus, "GPUs"},
                                PartRule{"expect.gpu*", PartKind::gpus, "GPUs"},
                                PartRule{"nvlink.*", PartKind::gpus, "NVLink"},
                                PartRule{"nodes.rate"_id, PartKind::nics, "NICs' cables"},
                                PartRule{"expect.network"_id, PartKind::nics, "compute NICs"},
                                PartRule{"fabric.*", PartKind::nics, "compute NICs"},
                                PartRule{"nic.*", PartKind::nics, "compute NICs"},
                                PartRule{"gdr.*", PartKind::software, "GPUDirect RDMA"},
                                PartRule{"transport.*", PartKind::software, "network set-up"},
                                PartRule{"expect.version"_id, PartKind::software, "GPU software"},
                                PartRule{"imex.*", PartKind::software, "IMEX service"},
                                PartRule{"process.*", PartKind::software, "process limits"},
                                PartRule{"env.*", PartKind::software, "NCCL settings"},
                                PartRule{"*", PartKind::software, "node set-up"}};

const PartRule* rule_for(const Finding& finding) {
  return &*std::ranges::find_if(part_rules, [&](const PartRule& rule) { return matches(rule.ids, finding.id); });
}

PartKind part_kind(const Subject& subject, const Finding& finding) {
  const PartKind kind = rule_for(finding)->kind;
  if (!finding.device) return kind;
  return kind == PartKind::gpus || has(subject.facts.gpus, *finding.device) ? PartKind::gpus : PartKind::nic;
}

// What the trials and `doctor` say about one faulty node.
struct FaultClues {
  const Subject& subject;
  const std::vector<Finding>& findings;
  const FaultyNode& fault;

  // The NICs that have a finding like this one, starting with its own.
  std::vector<std::string> nics_sharing(const Finding& finding) const {
    std::vector<std::string> nics{finding.device.value_or("")};
    for (const Finding& other : findings) {
      const bool is_like = other.id == finding.id && other.severity == finding.severity &&
                           judge::limits_speed(other) == judge::limits_speed(finding);
      if (is_like && other.device && part_kind(subject, other) == PartKind::nic && !has(nics, *other.device))
        nics.push_back(*other.device);
    }
    return nics;
  }

  // Whether the finding is on every NIC that was slow by itself, and on none that was healthy.
  bool fits_rails(const Finding& finding) const {
    const std::vector<std::string> nics = nics_sharing(finding);
    return std::ranges::all_of(fault.rails, [&](const RailResult& rail) {
      // With one NIC singled out, another slow one may have a fault of its own.
      const bool must_have = fault.nic ? rail.nic == fault.nic : rail.slow == true;
      return has(nics, rail.nic) ? rail.slow != false : !must_have;
    });
  }

  bool is_explained_by(const Finding& finding) const {
    // A link that is too narrow makes a node slow. It does not make it crash, or fail only now and then.
    if (fault.intermittent || !(is_error(finding) || (fault.busbw_gbs && judge::limits_speed(finding)))) return false;
    const PartKind kind = part_kind(subject, finding);
    if (fault.part == NodePart::inside) return kind == PartKind::gpus;
    if (fault.part == NodePart::unknown) return is_error(finding) || kind != PartKind::nic || fits_rails(finding);
    if (kind == PartKind::nic) return (!fault.nic || fault.nic == finding.device) && fits_rails(finding);
    if (fault.nic && fault.nic->starts_with(missing_nic_prefix)) return kind == PartKind::nics;
    // What the whole node shares cannot single out one of several NICs.
    return kind != PartKind::gpus && (!fault.nic || nics_of(subject).size() <= 1);
  }

  const Finding* find_cause() const {
    const auto rank = [](const Finding& finding) { return std::pair(finding.severity, rule_for(finding)); };
    const Finding* best = nullptr;
    for (const Finding& finding : findings) {
      if (is_explained_by(finding) && (best == nullptr || rank(finding) < rank(*best))) best = &finding;
    }
    return best;
  }
};

RepairPlan repair_from_trials(const Subject& subject, const FaultEvidence& evidence, const FaultyNode& fault) {
  if (fault.nic && fault.nic->starts_with(missing_nic_prefix)) {
    return {.part = "missing NIC",
            .cause = "the node has no NIC on rail " + fault.nic->substr(missing_nic_prefix.size()),
            .action = "Look for the NIC in lspci and dmesg, and reseat or replace it."};
  }
  if (fault.nic) {
    return {
        .part = "NIC " + *fault.nic,
        .cause = (fault.intermittent ? "an intermittent fault in " : "a fault in ") + *fault.nic +
                 ", its cable or its switch port",
        .action = "Reseat or swap the NIC's cable and optics. If that does not help, try another switch port or NIC.",
        .nics = {*fault.nic}};
  }
  if (fault.part == NodePart::network && fault.failed_with.empty()) {
    return {.part = "NICs or PCIe",
            .cause = "a fault in one of the node's NICs, or in the path between them and its GPUs",
            .action = "Check the PCIe links of the node's NICs and GPUs, and ACS on the switches between them."};
  }
  if (fault.part == NodePart::network) {
    return {.part = "all NICs",
            .cause = "a fault in all of the node's NICs, or in something that they share",
            .action = "Check the node's PCIe links, and its NICs' firmware, settings and switch ports."};
  }
  if (fault.part != NodePart::inside) {
    return {.part = Repair::unknown_part,
            .action =
                "Check the node's cables and dmesg, run the vendor's diagnostics, and run `fabricgate doctor` on it."};
  }
  const bool has_cuda = subject.facts.cuda && !subject.facts.cuda->devices.empty();
  const bool on_gpus = evidence.engine ? evidence.engine == Engine::nccl : has_cuda;
  const std::string gpus = has_cuda && subject.facts.cuda->runtime != "CUDA" ? "GPUs or their links" : "GPUs or NVLink";
  return {.part = on_gpus ? gpus : "CPUs or memory",
          .cause = on_gpus ? "a fault in the node's " + gpus : "a fault in the host itself",
          .action = "Check dmesg, throttling and stray processes, and run the vendor's diagnostics."};
}

void blame_nics(const Subject& subject, const Finding& cause, RepairPlan& plan, FaultyNode& fault) {
  const std::vector<Nic> own = nics_of(subject);
  const bool on_all = plan.nics.size() > 1 && !own.empty() &&
                      std::ranges::all_of(own, [&](const Nic& nic) { return has(plan.nics, nic.name); });
  fault.part = on_all ? NodePart::network : NodePart::nic;
  fault.nic = on_all ? std::nullopt : cause.device;
  plan.part = on_all ? "all NICs" : (plan.nics.size() == 1 ? "NIC " : "NICs ") + fold_hosts(plan.nics, 3);
  if (on_all) plan.nics.clear();
}

RepairPlan repair_from_finding(const FaultClues& clues, const Finding& cause, FaultyNode& fault) {
  RepairPlan plan{.part = rule_for(cause)->label, .cause = cause.message, .action = cause.remedy, .finding = cause};
  const PartKind kind = part_kind(clues.subject, cause);
  if (kind == PartKind::nic) {
    plan.nics = clues.nics_sharing(cause);
    blame_nics(clues.subject, cause, plan, fault);
  } else if (kind == PartKind::nics) {
    if (!fault.nic) fault.part = NodePart::network;
    if (fault.nic && !fault.nic->starts_with(missing_nic_prefix)) plan.nics = {*fault.nic};
  } else {
    fault.part = kind == PartKind::gpus ? NodePart::inside : NodePart::unknown;
    fault.nic.reset();
    fault.pci.reset();
    if (cause.device) plan.part = "GPU " + *cause.device;
    if (cause.device && has(clues.subject.facts.gpus, *cause.device)) fault.pci = cause.device;
  }
  if (judge::is_switch_uplink(cause)) plan.part = "PCIe switch of " + plan.part;
  if (plan.action.empty()) plan.action = fmt::format("See `fabricgate explain {}`.", cause.id);
  return plan;
}

// An error that says more than the trials' figures do: NCCL could not use a NIC, GPUDirect or the fabric.
const Finding* find_trial_cause(const FaultEvidence& evidence, const FaultyNode& fault) {
  const auto cause = std::ranges::find_if(evidence.errors, [](const Finding& error) {
    return error.id == "nic.not-opened"_id || error.id.starts_with("gdr.") || error.id.starts_with("transport.");
  });
  return fault.nic || cause == evidence.errors.end() ? nullptr : &*cause;
}

// Whoever signs must see that a node spoils data, and is not merely slow.
std::string with_symptom(const std::string& cause, const FaultEvidence& evidence) {
  if (cause.empty()) return cause;
  if (std::ranges::count(evidence.errors, "data.wrong"_id, &Finding::id) != 0)
    return cause + ", which gives wrong sums";
  return cause +
         (std::ranges::count(evidence.errors, "rank.died"_id, &Finding::id) != 0 ? ", which crashes ranks" : "");
}

}  // namespace

std::vector<Nic> nics_of(const Subject& subject) {
  std::vector<Nic> nics = subject.detection.nics;
  for (const std::optional<Nic>& nic : subject.rails) {
    if (nic && subject.detection.nics.empty()) nics.push_back(*nic);
  }
  return nics;
}

RepairPlan plan_repair(const Subject& subject, const std::vector<Finding>& findings, const FaultEvidence& evidence,
                       FaultyNode& fault) {
  const FaultClues clues{.subject = subject, .findings = findings, .fault = fault};
  const Finding* cause = clues.find_cause();
  if (cause == nullptr) cause = find_trial_cause(evidence, fault);
  RepairPlan plan =
      cause != nullptr ? repair_from_finding(clues, *cause, fault) : repair_from_trials(subject, evidence, fault);
  if (cause == nullptr) plan.cause = with_symptom(plan.cause, evidence);
  for (const Nic& nic : nics_of(subject)) {
    if (nic.name == fault.nic && !nic.pci.empty()) fault.pci = nic.pci;
  }
  return plan;
}

}  // namespace fabricgate::workflow
