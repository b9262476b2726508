#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/text.hpp"
#include "judge/readiness/checks.hpp"

namespace fabricgate::judge::doctor {
namespace {

constexpr std::uint64_t mebibyte = 1U << 20U;
constexpr const char* unseen = "the limits of the job's process are unknown";

void check_memlock(const NodeFacts& node, const ProcessFacts& process, ReadinessReport& report) {
  // The kernel's and Docker's default limits are far below `least`. Between `least` and `ample`, some jobs work and
  // others do not.
  constexpr std::uint64_t least = 64 * mebibyte;
  constexpr std::uint64_t ample = 1024 * mebibyte;
  if (!report.can_make("memlock", process.memlock_bytes.has_value(), unseen, node.host)) return;
  if (process.may_exceed_memlock || process.memlock_bytes >= ample) return;
  report.add(node_finding(
      node, "", "process.memlock"_id,
      "a rank may lock only " + format_size(*process.memlock_bytes) + ", and RDMA locks every buffer that it uses",
      /*remedy=*/"", process.memlock_bytes < least ? Severity::error : Severity::warning));
}

void check_shared_memory(const NodeFacts& node, const ProcessFacts& process, ReadinessReport& report) {
  constexpr std::uint64_t ample = 256 * mebibyte;
  if (!report.can_make("/dev/shm", process.shm_free_bytes.has_value(), unseen, node.host)) return;
  if (process.shm_free_bytes >= ample) return;
  report.add(node_warning(node, "", "process.shm"_id,
                          "/dev/shm has " + format_size(*process.shm_free_bytes / mebibyte * mebibyte) +
                              " free, and NCCL may keep each rank's buffers there"));
}

void check_cores(const CheckedNode& checked_node, const ProcessFacts& process, ReadinessReport& report) {
  const bool known = process.cores_allowed && process.cores_on_node;
  if (!report.can_make("cores", known, unseen, checked_node.node.host)) return;
  if (process.cores_allowed >= checked_node.ranks || process.cores_allowed >= process.cores_on_node) return;
  report.add(node_warning(checked_node.node, "", "process.cores"_id,
                          counted(checked_node.ranks, "rank") + " are confined to " +
                              std::to_string(*process.cores_allowed) + " of the node's " +
                              counted(*process.cores_on_node, "core")));
}

}  // namespace

void check_process(const CheckedNode& checked_node, ReadinessReport& report) {
  const ProcessFacts process = checked_node.node.process.value_or(ProcessFacts());
  if (!checked_node.ports.empty()) check_memlock(checked_node.node, process, report);
  if (checked_node.engine == Engine::nccl) check_shared_memory(checked_node.node, process, report);
  check_cores(checked_node, process, report);
}

}  // namespace fabricgate::judge::doctor
