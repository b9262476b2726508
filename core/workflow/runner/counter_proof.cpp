#include "workflow/runner/counter_proof.hpp"

#include "judge/verdict/counters.hpp"
#include "workflow/runner/job_nodes.hpp"

namespace fabricgate::workflow {
namespace {

// The fewest timed operations that ran at any one size, out of place and in place together.
int fewest_operations(const Sweep& sweep, const cluster::JobRecord& record) {
  if (sweep.seconds_per_size <= 0) return 2 * sweep.iterations;
  const std::vector<Measurement>& rows = record.ranks.front().measurements;
  const auto iterations = [](const Measurement& row) {
    return std::min(row.out_of_place.iterations, row.in_place.iterations);
  };
  return 2 * (rows.empty() ? 1 : iterations(std::ranges::min(rows, {}, iterations)));
}

}  // namespace

bool uses_every_nic(const RankSpec& spec, const NodeFacts& node, std::uint64_t bytes) {
  // Below this size, NCCL spreads a message over only a few channels, and so over only a few NICs.
  constexpr std::uint64_t least_bytes = 64U << 20U;
  if (bytes < buffers_for(spec.collective, least_bytes, spec.ranks).bytes()) return false;
  if (spec.engine == Engine::host) return true;
  return !traits_of(spec.collective).one_nic && static_cast<std::size_t>(spec.local_ranks) >= node.gpus.size();
}

bool crosses_nics(const TrialRun& trial) {
  const plan::PlannedJob& planned = trial.planned;
  return planned.job && (planned.nodes.size() > 1 || planned.through_nics) && planned.domain_fabric.empty() &&
         trial.setup->check.proves != Check::Proves::domain &&
         !trial.setup->selection.plugin->description().counters.empty();
}

void add_counter_proof(TrialRun& trial, const cluster::JobRecord& record, const cluster::CounterReading& before,
                       const cluster::CounterReading& after) {
  const TrialSetup& setup = *trial.setup;
  const Job& job = *trial.planned.job;
  const CheckResult& check = trial.judgement.check;
  // False if another fabric, such as NVLink, carried some of the traffic, or if the hosts are simulated (--stage).
  // Also false on one node, where traffic that turns round inside a NIC never reaches the counters of its port.
  const bool nics_carry_all =
      check.transport.observed == setup.selection.plugin->name() && !job.staged && !trial.planned.through_nics;
  std::vector<judge::NodeCounters> counted_nodes;
  for (const std::size_t node : trial.planned.nodes) {
    const auto of_node = [agent = setup.agent_of(node)](const cluster::CounterReading& reading) {
      return reading.contains(agent) ? reading.at(agent) : std::vector<PortCounters>();
    };
    const RankSpec& spec = launch_on(trial.planned, node).spec;
    const std::vector<Nic>& nics = spec.engine == Engine::host ? spec.nics : setup.selection.on_nodes[node].nics;
    counted_nodes.push_back(
        {.node = setup.nodes[node],
         .nics = nics,
         .before = of_node(before),
         .after = of_node(after),
         .uses_every_nic = nics_carry_all && uses_every_nic(spec, setup.nodes[node], check.bytes.value_or(0)),
         .spread = {.ranks = static_cast<double>(spec.ranks), .per_host = static_cast<double>(spec.local_ranks)}});
  }
  judge::judge_counters(counted_nodes, setup.selection.plugin->description().counters, job.spec().collective,
                        nics_carry_all ? fewest_operations(job.spec().sweep, record) : 0, trial.judgement);
}

}  // namespace fabricgate::workflow
