// What is said of a job's nodes, beside what its logs show.
#pragma once

#include "cluster/fleet/counters.hpp"
#include "cluster/fleet/record.hpp"
#include "model/result.hpp"
#include "plan/plan.hpp"

namespace fabricgate::workflow {

std::vector<std::string> names_of(const std::vector<Nic>& nics);

void describe_nodes(const std::vector<NodeFacts>& nodes, const Selection& selection, const plan::PlannedJob& planned,
                    CheckResult& check);
// Adds to the described nodes where their NICs and variables came from, and their platform.
void describe_origins(const std::vector<NodeFacts>& nodes, const Selection& selection, const Settings& settings,
                      const plan::PlannedJob& planned, CheckResult& check);
// Nodes with the same paths between GPUs and NICs share a matrix. One with no GPU has none.
std::vector<PathMatrix> matrices_of(const std::vector<NodeFacts>& nodes, const Selection& selection,
                                    const plan::PlannedJob& planned);
// The models and firmware of the compute NICs.
std::map<std::string, std::string> hardware_of(const std::vector<NodeFacts>& nodes, const Selection& selection,
                                               const plan::PlannedJob& planned);

// The checks of `doctor`, for this job's nodes and settings.
std::vector<Finding> find_unready(const plan::PlanRequest& plan, const plan::PlannedJob& planned);

// Whether the job's traffic must pass NICs whose counters the plugin knows.
bool crosses_nics(const Check& check, const Selection& selection, const plan::PlannedJob& planned);
// The fewest timed operations that any size had in each half.
int fewest_iterations(const cluster::JobRecord& record);
// Where a time limit chose how many operations were timed, `iterations` is the fewest that any size had.
void add_counter_proof(const std::vector<NodeFacts>& nodes, const Selection& selection, const plan::PlannedJob& planned,
                       const cluster::CounterReading& before, const cluster::CounterReading& after,
                       Judgement& judgement, int iterations = 1);

}  // namespace fabricgate::workflow
