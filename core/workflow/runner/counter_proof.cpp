#include "workflow/runner/counter_proof.hpp"

#include "judge/verdict/counters.hpp"
#include "workflow/runner/job_nodes.hpp"

namespace fabricgate::workflow {
namespace {

// The fewest timed all-reduces that ran at any one size, out of place and in place together.
int fewest_operations(const Sweep& sweep, const cluster::JobRecord& record) {
  if (sweep.seconds_per_size <= 0) return 2 * sweep.iterations;
  const std::vector<Measurement>& rows = record.ranks.front().measurements;
  const auto iterations = [](const Measurement& row) {
    return std::min(row.out_of_place.iterations, row.in_place.iterations);
  };
  return 2 * (rows.empty() ? 1 : iterations(std::ranges::min(rows, {}, iterations)));
}

}  // namespace

bool crosses_nics(const TrialRun& trial) {
  const plan::PlannedJob& planned = trial.planned;
  return planned.job && planned.nodes.size() > 1 && planned.domain_fabric.empty() &&
         trial.setup->check.proves != Check::Proves::domain &&
         !trial.setup->selection.plugin->description().counters.empty();
}

void add_counter_proof(TrialRun& trial, const cluster::JobRecord& record, const cluster::CounterReading& before,
                       const cluster::CounterReading& after) {
  // Below this size, NCCL spreads a message over only a few channels, and so over only a few NICs.
  constexpr std::uint64_t uses_every_nic_bytes = 64U << 20U;
  const TrialSetup& setup = *trial.setup;
  const Job& job = *trial.planned.job;
  const CheckResult& check = trial.judgement.check;
  // False if another fabric, such as NVLink, carried some of the traffic, or if the hosts are simulated (--stage).
  const bool nics_carry_all = check.transport.observed == setup.selection.plugin->name() && !job.staged;
  std::vector<judge::NodeCounters> counted_nodes;
  for (const std::size_t node : trial.planned.nodes) {
    const auto of_node = [agent = setup.agent_of(node)](const cluster::CounterReading& reading) {
      return reading.contains(agent) ? reading.at(agent) : std::vector<PortCounters>();
    };
    const RankSpec& spec = launch_on(trial.planned, node).spec;
    const std::vector<Nic>& nics = spec.engine == Engine::host ? spec.nics : setup.selection.on_nodes[node].nics;
    const bool uses_all_gpus =
        spec.engine == Engine::host || static_cast<std::size_t>(spec.local_ranks) >= setup.nodes[node].gpus.size();
    const bool uses_every_nic = nics_carry_all && uses_all_gpus && check.bytes >= uses_every_nic_bytes;
    counted_nodes.push_back({setup.nodes[node], nics, of_node(before), of_node(after), uses_every_nic});
  }
  judge::judge_counters(counted_nodes, setup.selection.plugin->description().counters,
                        nics_carry_all ? fewest_operations(job.spec().sweep, record) : 0, trial.judgement);
}

}  // namespace fabricgate::workflow
