#include "workflow/localize/node_group.hpp"

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "model/fabric_rules.hpp"
#include "plan/fallback.hpp"
#include "plan/readiness.hpp"
#include "workflow/runner/job_nodes.hpp"

namespace fabricgate::workflow {
namespace {

using search::Node;

template <class Test>
std::vector<Node> present_where(const NodeGroup& node_group, Test test) {
  std::vector<Node> nodes;
  for (Node node = 0; node < node_group.subjects.size(); ++node) {
    if (node_group.subjects[node].absence.empty() && test(node_group.subjects[node])) nodes.push_back(node);
  }
  return nodes;
}

std::vector<Node> present(const NodeGroup& node_group) {
  return present_where(node_group, [](const Subject&) { return true; });
}

// The fabric that was named, or else the one that most nodes have. The search goes on with this fabric even if some
// nodes lack it.
const Candidate* usual_fabric(const Selection& selection) {
  const auto found = [](const Candidate& one) { return std::ranges::count(one.on_nodes, true, &Detection::found); };
  const auto is_refined_on_most = [&](const Candidate& fabric) {
    return std::ranges::any_of(selection.candidates, [&](const Candidate& other) {
      return other.plugin->refines(*fabric.plugin) && 2 * found(other) > found(fabric);
    });
  };
  const Candidate* best = nullptr;
  for (const Candidate& fabric : selection.candidates) {
    if (fabric.plugin == selection.choice.plugin) return &fabric;
    if (fabric.plugin->description().fallback || found(fabric) == 0 || is_refined_on_most(fabric)) continue;
    if (best == nullptr || found(fabric) > found(*best)) best = &fabric;
  }
  return selection.choice.plugin == nullptr ? best : nullptr;
}

void select_for_all(const plan::Request& request, NodeGroup& node_group) {
  Choice choice = request.choices.for_check(*node_group.check);
  const auto select = [&](const std::vector<Node>& nodes) {
    return plan::select_fabric(request.registry, node_group.check->fabric_class, choice,
                               participants_of(node_group, nodes).nodes, request.settings.nics);
  };
  std::vector<Node> nodes = present(node_group);
  if (nodes.empty()) return;
  Selection selection = select(nodes);
  const Candidate* usual = selection.plugin == nullptr && !selection.tied ? usual_fabric(selection) : nullptr;
  if (usual != nullptr && std::ranges::any_of(usual->on_nodes, &Detection::found)) {
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      if (usual->on_nodes[index].found) continue;
      node_group.subjects[nodes[index]].absence =
          "it lacks " + usual->plugin->name() + ": " + usual->on_nodes[index].reason;
    }
    choice.unrefined.push_back(usual->plugin->name());
    nodes = present(node_group);
    selection = select(nodes);
  }
  plan::refuse_blind_fallback(request.registry, selection, participants_of(node_group, nodes).nodes);
  for (std::size_t index = 0; index < selection.on_nodes.size(); ++index)
    node_group.subjects[nodes[index]].detection = std::move(selection.on_nodes[index]);
  node_group.findings = std::move(selection.findings);
  node_group.selection = {.plugin = selection.plugin,
                          .choice = selection.choice,
                          .tied = selection.tied,
                          .refinement_unused = selection.refinement_unused};
}

// A search runs many jobs at once, and they would compete for a feature's resources, such as those of the switches. A
// healthy pair could then fail.
void drop_required_features(const config::Registry& registry, NodeGroup& node_group) {
  Parameters& parameters = node_group.selection.choice.parameters;
  for (const config::Plugin& plugin : registry.plugins) {
    for (const FabricFeature& feature : plugin.description().features) {
      if (!is_required(feature, parameters)) continue;
      node_group.findings.push_back(not_required_here(feature, "`run`"));
      node_group.settings.prefers_ring = !traits_of(node_group.check->collective).point_to_point;
      parameters.erase(feature.parameter);
    }
  }
}

// Moves each finding to its node. A finding that most nodes share stays with the group, because it does not tell good
// nodes from bad.
void assign_findings_to_nodes(NodeGroup& node_group) {
  std::map<std::pair<std::string, std::optional<std::string>>, std::set<std::string>> sharers;
  for (const Finding& finding : node_group.findings) {
    if (finding.node) sharers[{finding.id, finding.device}].insert(*finding.node);
  }
  std::map<std::string, Subject*> by_name;
  for (const Node node : present(node_group))
    by_name[node_group.subjects[node].facts.host] = &node_group.subjects[node];
  std::erase_if(node_group.findings, [&](const Finding& finding) {
    if (!finding.node || !by_name.contains(*finding.node) ||
        2 * sharers[{finding.id, finding.device}].size() > by_name.size())
      return false;
    by_name[*finding.node]->readiness.push_back(finding);
    return true;
  });
}

void add(NodeGroup& node_group, const std::vector<Finding>& findings) {
  node_group.findings.insert(node_group.findings.end(), findings.begin(), findings.end());
}

void compare_counts(NodeGroup& node_group) {
  const Participants all = participants_of(node_group, present(node_group));
  const bool uses_gpus = node_group.check->engine == Engine::nccl;
  const Choice& choice = node_group.selection.choice;
  if (uses_gpus) add(node_group, plan::find_missing_gpus(all.nodes, *choice.gpu_vendors));
  add(node_group, plan::find_gpu_shortfalls(all.nodes, *choice.requirements, *choice.gpu_vendors, uses_gpus));
  add(node_group, plan::find_nic_shortfalls(all.nodes, all.selection));
}

// The baseline's floor for a pair of nodes, at the search's size.
Floor baseline_floor(const Baseline& baseline, const NodeGroup& node_group, const Job& job) {
  const RunShape pair{.engine = node_group.check->engine,
                      .collective = std::string(name_of(node_group.check->collective)),
                      .fabric = node_group.selection.plugin->name(),
                      .ranks = 2 * job.spec().local_ranks,
                      .hosts = 2,
                      .staged = baseline.checks.front().shape.staged,
                      .cross_rail = job.spec().cross_rail};
  Floors floors;
  add_baseline_floors(judge::match_baseline(baseline, node_group.check->name, pair).entry, floors);
  const std::uint64_t bytes =
      buffers_for(node_group.check->collective, *node_group.settings.max_bytes, *pair.ranks).bytes();
  const auto floor = floors.baseline.find(bytes);
  if (floor != floors.baseline.end()) return floor->second;
  throw Error("baseline.mismatch"_id, baseline.path + " has no figure for " + format_size(bytes),
              "Give one of the baseline's sizes with --max-bytes.");
}

// Whether the busbw of a healthy job depends on its number of nodes. That of a ring does not.
bool slows_with_more_nodes(const Check& check) {
  return traits_of(check.collective).point_to_point && check.proves != Check::Proves::domain;
}

std::vector<TrialRun> plan_on(const Runner& runner, const NodeGroup& node_group, const Participants& participants,
                              std::optional<TrialSetup>& setup) {
  return runner.plan(setup.emplace(TrialSetup{.check = *node_group.check,
                                              .nodes = participants.nodes,
                                              .selection = participants.selection,
                                              .settings = node_group.settings,
                                              .one_machine = runner.context().one_machine,
                                              .judges_speed = false}));
}

// The median floor of the pairs of neighbours, so that a few nodes with less hardware cannot lower it.
std::optional<Floor> derive_for_pairs(const Runner& runner, const NodeGroup& node_group,
                                      const std::vector<Node>& nodes) {
  std::vector<Floor> floors;
  for (std::size_t first = 0; first < nodes.size(); first += 2) {
    const Participants pair = participants_of(node_group, {nodes[first], nodes[(first + 1) % nodes.size()]});
    std::optional<TrialSetup> setup;
    for (const TrialRun& trial : plan_on(runner, node_group, pair, setup)) {
      if (const std::optional<Floor>& floor = trial.planned.floors.derived.floor) floors.push_back(*floor);
    }
  }
  if (floors.empty()) return std::nullopt;
  std::ranges::sort(floors, {}, &Floor::gbs);
  return floors[(floors.size() - 1) / 2];
}

// Plans one job on all the nodes and takes the floor and the algorithm from it, so that every pair is judged alike.
void plan_for_all(const Runner& runner, NodeGroup& node_group) {
  const plan::Request& request = runner.request();
  const std::vector<Node> able = present_where(node_group, [&](const Subject& subject) {
    const bool has_gpus = subject.facts.cuda && std::cmp_greater_equal(subject.facts.cuda->devices.size(),
                                                                       node_group.settings.ranks_per_node.value_or(1));
    return (node_group.check->engine == Engine::host || has_gpus) &&
           (subject.detection.nics.empty() || std::ranges::any_of(subject.detection.nics, &Nic::usable));
  });
  node_group.floor = plan::floors_for(request, *node_group.check).stated;
  if (able.empty()) return;
  const Participants participants = participants_of(node_group, able);
  std::optional<TrialSetup> setup;
  Derivation derived;
  for (const TrialRun& trial : plan_on(runner, node_group, participants, setup)) {
    const plan::PlannedJob& planned = trial.planned;
    add(node_group, find_unready(trial));
    add(node_group, planned.overrides);
    if (!planned.job) continue;
    derived = planned.floors.derived;
    node_group.hardware = hardware_of(trial);
    node_group.ranks_per_node = planned.job->spec().local_ranks;
    const Env& env = planned.job->ranks.front().launch.env;
    if (env.contains("NCCL_ALGO")) node_group.settings.env["NCCL_ALGO"] = env.at("NCCL_ALGO");
    if (!request.baseline) continue;
    const Floor floor = baseline_floor(*request.baseline, node_group, *planned.job);
    if (!node_group.floor) node_group.floor = floor;
  }
  if (derived.floor && able.size() > 2 && slows_with_more_nodes(*node_group.check))
    derived.floor = derive_for_pairs(runner, node_group, able);
  if (!node_group.floor) node_group.floor = derived.floor;
  node_group.why_no_floor = derived.why_none;
}

// Assigns each node's NICs to rails. When a NIC disappears, the NICs after it are renumbered. So on a node with an
// unusual number of NICs, they are matched to the rails by PCI address.
void line_up_rails(NodeGroup& node_group) {
  std::map<std::size_t, std::vector<Node>> nodes_by_count;
  for (const Node node : present(node_group))
    nodes_by_count[node_group.subjects[node].detection.nics.size()].push_back(node);
  const auto usual = std::ranges::max_element(
      nodes_by_count, {}, [](const auto& entry) { return std::pair(entry.second.size(), entry.first); });
  const std::vector<Nic> model = node_group.subjects[usual->second.front()].detection.nics;
  for (Subject& subject : node_group.subjects) {
    const std::vector<Nic>& own = subject.detection.nics;
    for (std::size_t rail = 0; rail < model.size(); ++rail) {
      const auto is_same = [&](const Nic& nic) {
        return nic.port == model[rail].port &&
               (nic.pci.empty() ? nic.name == model[rail].name : nic.pci == model[rail].pci);
      };
      const auto found = own.size() == model.size() ? own.begin() + static_cast<std::ptrdiff_t>(rail)
                                                    : std::ranges::find_if(own, is_same);
      subject.rails.push_back(found == own.end() ? std::nullopt : std::optional(*found));
    }
  }
}

// Chooses the check that tests one rail at a time. NCCL can be restricted to one NIC only if the plugin's variables
// name the NICs. Otherwise use the host engine.
const Check* choose_rail_check(const NodeGroup& node_group) {
  if (node_group.check->engine == Engine::host) return node_group.check;
  const config::Plugin& plugin = *node_group.selection.plugin;
  const std::vector<Node> several =
      present_where(node_group, [](const Subject& subject) { return subject.detection.nics.size() > 1; });
  if (several.empty()) return nullptr;
  const Subject& subject = node_group.subjects[several.front()];
  Detection narrowed = subject.detection;
  narrowed.nics.resize(1);
  narrowed.only_these = true;
  const auto env_for = [&](const Detection& detection) {
    return plugin.workload({subject.facts, detection, node_group.selection.choice.parameters}).env;
  };
  if (env_for(narrowed) != env_for(subject.detection)) return node_group.check;
  return plugin.description().provider.empty()
             ? nullptr
             : check_for(node_group.check->fabric_class, Engine::host, node_group.check->collective);
}

}  // namespace

bool is_error(const Finding& finding) {
  return finding.severity == Severity::error;
}

const Check& check_to_localize(const plan::Request& request, bool gpus) {
  const Check& check = *plan::checks_to_run(request, gpus).front();
  if (check.engine == Engine::plugin) {
    throw Error("input.option"_id, check.name + " runs on one node, and localize needs pairs",
                "Use `fabricgate run`, which gives each node its own verdict.");
  }
  // Pin the fabric. Otherwise different pairs could use different fabrics, and their speeds could not be compared.
  return check.proves == Check::Proves::no_fallback ? *check_for(check.fabric_class, check.engine, check.collective)
                                                    : check;
}

Settings settings_to_localize(const plan::Request& request, const Check& check) {
  constexpr std::uint64_t host_bytes = 16U << 20U;
  Settings settings = request.settings;
  const bool on_gpus = check.engine == Engine::nccl;
  if (!settings.max_bytes && request.baseline && judge::is_of_cluster(*request.baseline))
    settings.max_bytes = judge::size_to_run(plan::baseline_of(*request.baseline, check));
  const std::uint64_t bytes = settings.max_bytes.value_or(on_gpus ? derived_floor_from_bytes : host_bytes);
  settings.min_bytes = settings.max_bytes = bytes - bytes % sizeof(float);
  settings.seconds_per_size = on_gpus ? 2 : 0.4;
  return settings;
}

NodeGroup form_node_group(const Runner& runner, std::vector<Subject> subjects) {
  const plan::Request& request = runner.request();
  NodeGroup node_group{.subjects = std::move(subjects)};
  const auto with_gpus = present_where(node_group, [](const Subject& subject) { return plan::has_gpu(subject.facts); });
  node_group.check = &check_to_localize(request, !with_gpus.empty());
  node_group.settings = settings_to_localize(request, *node_group.check);
  for (const Node node : present(node_group)) {
    if (node_group.check->engine == Engine::nccl && !with_gpus.empty() &&
        !plan::has_gpu(node_group.subjects[node].facts))
      node_group.subjects[node].absence = "it has no GPU";
  }
  select_for_all(request, node_group);
  drop_required_features(request.registry, node_group);
  runner.fill_in_remedies(node_group.findings);
  if (node_group.selection.plugin == nullptr) return node_group;
  plan::require_engine(*node_group.check, *node_group.selection.plugin);
  compare_counts(node_group);
  plan_for_all(runner, node_group);
  runner.fill_in_remedies(node_group.findings);
  assign_findings_to_nodes(node_group);
  line_up_rails(node_group);
  node_group.rail_check = choose_rail_check(node_group);
  return node_group;
}

double share_of_pair(const Check& check, int ranks_per_node, std::size_t nodes) {
  // In published runs on one healthy cluster, NCCL's send-receive reached 15.2 GB/s on 10 nodes and 45.9 on 2.
  constexpr double one_nic_share = 0.3;
  if (!slows_with_more_nodes(check) || nodes <= 2) return 1;
  if (uses_one_nic(check)) return one_nic_share;
  // In an all-to-all, the more nodes there are, the less of the data stays inside a node.
  const auto ceiling = [&](std::size_t hosts) {
    const double per_host = ranks_per_node;
    return traits_of(check.collective).ceiling({.ranks = per_host * static_cast<double>(hosts), .per_host = per_host});
  };
  return ceiling(nodes) / ceiling(2);
}

bool uses_one_nic(const Check& check) {
  return check.collective == Collective::sendrecv && check.proves == Check::Proves::network;
}

std::string operation_of(const NodeGroup& node_group) {
  return (node_group.settings.cross_rail ? "cross-rail " : "") +
         std::string(traits_of(node_group.check->collective).words);
}

std::string one_operation_of(const NodeGroup& node_group) {
  const std::string operation = operation_of(node_group);
  return (operation.starts_with('a') ? "an " : "a ") + operation;
}

Participants participants_of(const NodeGroup& node_group, const std::vector<Node>& nodes) {
  const Selection* other = node_group.other_fabric;
  Participants participants{.selection = other == nullptr
                                             ? node_group.selection
                                             : Selection{.plugin = other->plugin, .choice = other->choice}};
  for (const Node node : nodes) {
    participants.nodes.push_back(node_group.subjects[node].facts);
    participants.selection.on_nodes.push_back(other == nullptr ? node_group.subjects[node].detection
                                                               : other->on_nodes[node]);
  }
  return participants;
}

}  // namespace fabricgate::workflow
