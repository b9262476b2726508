#include "workflow/gate/job_nodes.hpp"

#include "fabricgate/text.hpp"
#include "judge/readiness/readiness.hpp"
#include "judge/topology/readers.hpp"
#include "judge/verdict/counters.hpp"
#include "plan/inherited_env.hpp"

namespace fabricgate::workflow {
namespace {

const RankLaunch& launch_on(const plan::PlannedJob& planned, std::size_t node) {
  return std::ranges::find(planned.job->ranks, node, &Job::Rank::node)->launch;
}

}  // namespace

std::vector<std::string> names_of(const std::vector<Nic>& nics) {
  std::vector<std::string> names(nics.size());
  std::ranges::transform(nics, names.begin(), &Nic::name);
  return names;
}

void describe_nodes(const std::vector<NodeFacts>& nodes, const Selection& selection, const plan::PlannedJob& planned,
                    CheckResult& check) {
  check.fabric = selection.plugin->name();
  check.selected_by = selection.choice.origin;
  for (const std::size_t node : planned.nodes) {
    const Detection& detection = selection.on_nodes[node];
    NodeResult& described =
        check.nodes.emplace_back(NodeResult{nodes[node].host, names_of(detection.nics), detection.left_out});
    if (!planned.job) continue;
    const RankLaunch& launch = launch_on(planned, node);
    described.env = launch.env;
    if (!launch.spec.nics.empty()) described.nics = names_of(launch.spec.nics);
  }
}

void describe_origins(const std::vector<NodeFacts>& nodes, const Selection& selection, const Settings& settings,
                      const plan::PlannedJob& planned, CheckResult& check) {
  for (std::size_t index = 0; index < planned.nodes.size(); ++index) {
    const std::size_t node = planned.nodes[index];
    NodeResult& described = check.nodes[index];
    described.nics_origin = settings.nics.empty() ? "detection" : settings.nics_origin;
    if (planned.job) described.env_origins = planned.env_origins.at(node);
    if (const Platform* platform = selection.choice.requirements->references.find_platform(nodes[node]))
      described.platform = platform->name;
  }
}

std::vector<PathMatrix> matrices_of(const std::vector<NodeFacts>& nodes, const Selection& selection,
                                    const plan::PlannedJob& planned) {
  std::vector<PathMatrix> matrices;
  for (const std::size_t node : planned.nodes) {
    const topo::Topology topology = judge::topology_from_facts(nodes[node]);
    PathMatrix matrix{.nics = names_of(selection.on_nodes[node].nics)};
    for (const topo::Device& gpu : topology.gpus) {
      matrix.gpus.push_back(gpu.id());
      std::vector<std::string>& row = matrix.paths.emplace_back();
      for (const std::string& name : matrix.nics) {
        const auto nic =
            std::ranges::find_if(topology.nics, [&](const topo::Device& one) { return has(one.names, name); });
        const auto path = nic == topology.nics.end() ? std::nullopt : topo::path_between(topology, gpu, *nic);
        row.emplace_back(path ? name_of(*path) : "");
      }
    }
    if (matrix.gpus.empty() || matrix.nics.empty()) continue;
    auto alike = std::ranges::find_if(matrices, [&](const PathMatrix& other) {
      return other.gpus == matrix.gpus && other.nics == matrix.nics && other.paths == matrix.paths;
    });
    if (alike == matrices.end()) alike = matrices.insert(alike, std::move(matrix));
    alike->nodes.push_back(nodes[node].host);
  }
  return matrices;
}

std::map<std::string, std::string> hardware_of(const std::vector<NodeFacts>& nodes, const Selection& selection,
                                               const plan::PlannedJob& planned) {
  std::map<std::string, std::set<std::string>> seen;
  for (const std::size_t node : planned.nodes) {
    const std::vector<std::string> nics = names_of(selection.on_nodes[node].nics);
    for (const RdmaPort& port : nodes[node].ports) {
      if (!has(nics, port.device)) continue;
      if (!port.model.empty()) seen["NIC"].insert(port.model);
      if (!port.firmware.empty()) seen["NIC firmware"].insert(port.firmware);
    }
  }
  std::map<std::string, std::string> hardware;
  for (const auto& [key, values] : seen) hardware[key] = join(values);
  return hardware;
}

std::vector<Finding> find_unready(const plan::PlanRequest& plan, const plan::PlannedJob& planned) {
  if (!planned.job) return {};
  // Each domain's nodes are compared among themselves.
  std::vector<NodeFacts> nodes;
  std::vector<Env> envs;
  std::vector<Selection> selections = plan.companions;
  selections.insert(selections.begin(), plan.selection);
  for (const std::size_t node : planned.nodes) {
    for (Selection& selection : selections) selection.on_nodes[nodes.size()] = Detection(selection.on_nodes[node]);
    nodes.push_back(plan.nodes[node]);
    const RankLaunch& launch = launch_on(planned, node);
    Env& env = envs.emplace_back(plan::inherited_settings(nodes.back()));
    for (const std::string& pattern : launch.unset_env)
      std::erase_if(env, [&](const auto& entry) { return matches(pattern, entry.first); });
    for (const auto& [name, value] : launch.env) env[name] = value;
  }
  judge::ReadinessInput input{
      .nodes = nodes, .envs = envs, .engine = plan.check.engine, .ranks_per_node = planned.job->spec().local_ranks};
  for (Selection& selection : selections) {
    selection.on_nodes.resize(nodes.size());
    input.selections.push_back(&selection);
  }
  return judge::check_readiness(input);
}

bool crosses_nics(const Check& check, const Selection& selection, const plan::PlannedJob& planned) {
  return planned.job && planned.nodes.size() > 1 && planned.domain_fabric.empty() &&
         check.proves != Check::Proves::domain && !selection.plugin->description().counters.empty();
}

int fewest_iterations(const cluster::JobRecord& record) {
  const std::vector<Measurement>& rows = record.ranks.front().measurements;
  const auto iterations = [](const Measurement& row) {
    return std::min(row.out_of_place.iterations, row.in_place.iterations);
  };
  return rows.empty() ? 1 : iterations(std::ranges::min(rows, {}, iterations));
}

void add_counter_proof(const std::vector<NodeFacts>& nodes, const Selection& selection, const plan::PlannedJob& planned,
                       const cluster::CounterReading& before, const cluster::CounterReading& after,
                       Judgement& judgement, int iterations) {
  // NCCL spreads a small message over few channels, and so over few NICs.
  constexpr std::uint64_t fills_every_nic = 64U << 20U;
  // Where another fabric, such as NVLink, had a share or the hosts are played, the NICs need not have carried it all.
  const bool alone = judgement.check.transport.observed == selection.plugin->name() && !planned.job->staged;
  std::vector<judge::NodeCounters> counted_nodes;
  for (const std::size_t node : planned.nodes) {
    const auto of_node = [&](const cluster::CounterReading& reading) {
      return reading.contains(node) ? reading.at(node) : std::vector<PortCounters>();
    };
    const RankSpec& spec = launch_on(planned, node).spec;
    const std::vector<Nic>& nics = spec.engine == Engine::host ? spec.nics : selection.on_nodes[node].nics;
    const bool all_gpus =
        spec.engine == Engine::host || static_cast<std::size_t>(spec.local_ranks) >= nodes[node].gpus.size();
    counted_nodes.push_back({nodes[node], nics, of_node(before), of_node(after),
                             alone && all_gpus && judgement.check.bytes >= fills_every_nic});
  }
  const Sweep& sweep = planned.job->spec().sweep;
  const int each_half = sweep.seconds_per_size > 0 ? iterations : sweep.iterations;
  judge::judge_counters(counted_nodes, selection.plugin->description().counters, alone ? 2 * each_half : 0, judgement);
}

}  // namespace fabricgate::workflow
