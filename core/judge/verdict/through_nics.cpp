#include "judge/verdict/through_nics.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"

namespace fabricgate::judge {
namespace {

// A hang that names a node is that of a process which stopped, whatever the network did.
bool shows_missing_path(const Finding& finding) {
  return finding.id == "verbs.no-route"_id || finding.id == "verbs.retry-exceeded"_id ||
         (finding.id == "rank.hang"_id && !finding.node);
}

void excuse_isolated_rails(const std::vector<std::string>& nics, Judgement& judgement) {
  const auto is_other_error = [](const Finding& finding) {
    return finding.severity == Severity::error && !shows_missing_path(finding);
  };
  if (!judgement.has_error() || std::ranges::any_of(judgement.findings, is_other_error)) return;
  Finding doubt{.id = "rails.isolated"_id,
                .message = "no data got through between the node's NICs " + fold_hosts(nics) +
                           ", as in a fabric whose rails are isolated by design, so they were not tested",
                .remedy =
                    "If the rails are isolated by design, test the node together with another. Otherwise check "
                    "the routes between the rails' subnets, and the spine switches."};
  for (const Finding& finding : judgement.findings) {
    if (!shows_missing_path(finding)) continue;
    doubt.consequences.push_back(finding.message);
    doubt.evidence.insert(doubt.evidence.end(), finding.evidence.begin(), finding.evidence.end());
  }
  std::erase_if(judgement.findings, shows_missing_path);
  judgement.doubt(std::move(doubt));
  // The first warning becomes the headline.
  std::ranges::rotate(judgement.findings, judgement.findings.end() - 1);
}

std::string what_ran(Engine engine, const std::vector<std::string>& nics) {
  if (nics == std::vector<std::string>{"lo"}) return "the ranks used only the loopback interface, so no NIC was tested";
  if (engine == Engine::host) {
    return "the ranks of one node reached each other on each of its NICs. That traffic never leaves the node, so no "
           "cable or switch was tested";
  }
  return "the GPUs of one node reached each other only through its NICs. The figure is that of the slowest GPU's own "
         "path, and traffic between GPUs that share a NIC never reaches its cable";
}

}  // namespace

void judge_through_nics(const Run& run, Judgement& judgement) {
  std::vector<std::string> nics;
  for (const auto& [host, devices] : run.devices_of_host) nics.insert(nics.end(), devices.begin(), devices.end());
  // The host engine connects each NIC only to itself.
  if (run.heading.engine == Engine::nccl && nics.size() > 1 && judgement.check.rows.empty())
    excuse_isolated_rails(nics, judgement);
  if (judgement.check.transport.proof != Proof::proven || !judgement.check.completed) return;
  judgement.findings.push_back(
      {.id = "run.through-nics"_id, .severity = Severity::info, .message = what_ran(run.heading.engine, nics)});
}

}  // namespace fabricgate::judge
