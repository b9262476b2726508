#include "workflow/runner/job_nodes.hpp"

#include "fabricgate/text.hpp"
#include "judge/readiness/readiness.hpp"
#include "judge/topology/readers.hpp"
#include "plan/inherited_env.hpp"

namespace fabricgate::workflow {

const RankLaunch& launch_on(const plan::PlannedJob& planned, std::size_t node) {
  return std::ranges::find(planned.job->ranks, node, &Job::Rank::node)->launch;
}

Env env_seen_by(const RankLaunch& launch, Env inherited) {
  for (const std::string& pattern : launch.unset_env)
    std::erase_if(inherited, [&](const auto& entry) { return matches(pattern, entry.first); });
  for (const auto& [name, value] : launch.env) inherited[name] = value;
  return inherited;
}

std::vector<std::string> names_of(const std::vector<Nic>& nics) {
  std::vector<std::string> names(nics.size());
  std::ranges::transform(nics, names.begin(), &Nic::name);
  return names;
}

void describe_nodes(const TrialRun& trial, CheckResult& check) {
  const std::vector<NodeFacts>& nodes = trial.setup->nodes;
  const Selection& selection = trial.setup->selection;
  const plan::PlannedJob& planned = trial.planned;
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

void describe_origins(const TrialRun& trial, CheckResult& check) {
  const std::vector<NodeFacts>& nodes = trial.setup->nodes;
  const Selection& selection = trial.setup->selection;
  const plan::PlannedJob& planned = trial.planned;
  const Settings& settings = trial.setup->settings;
  for (std::size_t index = 0; index < planned.nodes.size(); ++index) {
    const std::size_t node = planned.nodes[index];
    NodeResult& described = check.nodes[index];
    described.nics_origin = settings.nics.empty() ? "detection" : settings.nics_origin;
    if (planned.job) described.env_origins = planned.env_origins.at(node);
    if (const Platform* platform = selection.choice.requirements->references.find_platform(nodes[node]))
      described.platform = platform->name;
  }
}

std::vector<PathMatrix> matrices_of(const TrialRun& trial) {
  const std::vector<NodeFacts>& nodes = trial.setup->nodes;
  const Selection& selection = trial.setup->selection;
  const plan::PlannedJob& planned = trial.planned;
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

std::map<std::string, std::string> hardware_of(const TrialRun& trial) {
  const std::vector<NodeFacts>& nodes = trial.setup->nodes;
  const Selection& selection = trial.setup->selection;
  const plan::PlannedJob& planned = trial.planned;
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

std::vector<Finding> find_unready(const TrialRun& trial) {
  const TrialSetup& setup = *trial.setup;
  const plan::PlannedJob& planned = trial.planned;
  if (!planned.job) return {};
  // Only the trial's own nodes are compared with each other, because NVLink domains may differ.
  // Most trials have all the nodes, whose facts are too large to copy.
  const bool has_all = planned.nodes.size() == setup.nodes.size() && std::ranges::is_sorted(planned.nodes);
  std::vector<NodeFacts> some;
  std::vector<Env> envs;
  std::vector<Selection> selections = setup.companions;
  selections.insert(selections.begin(), setup.selection);
  for (const std::size_t node : planned.nodes) {
    for (Selection& selection : selections) selection.on_nodes[envs.size()] = Detection(selection.on_nodes[node]);
    if (!has_all) some.push_back(setup.nodes[node]);
    envs.push_back(env_seen_by(launch_on(planned, node), plan::inherited_settings(setup.nodes[node])));
  }
  const std::vector<NodeFacts>& nodes = has_all ? setup.nodes : some;
  judge::ReadinessInput input{.nodes = nodes,
                              .gpu_vendors = *setup.selection.choice.gpu_vendors,
                              .envs = envs,
                              .engine = setup.check.engine,
                              .ranks_per_node = planned.job->spec().local_ranks};
  for (Selection& selection : selections) {
    selection.on_nodes.resize(nodes.size());
    input.selections.push_back(&selection);
  }
  return judge::check_readiness(input);
}

}  // namespace fabricgate::workflow
