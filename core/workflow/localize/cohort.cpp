#include "workflow/localize/cohort.hpp"

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "plan/fallback.hpp"
#include "plan/readiness.hpp"
#include "workflow/gate/job_nodes.hpp"

namespace fabricgate::workflow {
namespace {

using search::Node;

template <class Test>
std::vector<Node> present_where(const Cohort& cohort, Test test) {
  std::vector<Node> nodes;
  for (Node node = 0; node < cohort.subjects.size(); ++node) {
    if (cohort.subjects[node].absence.empty() && test(cohort.subjects[node])) nodes.push_back(node);
  }
  return nodes;
}

std::vector<Node> present(const Cohort& cohort) {
  return present_where(cohort, [](const Subject&) { return true; });
}

// The fabric that was named, or else the one that most nodes have. A node that lacks it must not stop the search.
const Sighted* usual_fabric(const Selection& selection) {
  const Sighted* best = nullptr;
  for (const Sighted& fabric : selection.candidates) {
    if (fabric.plugin == selection.choice.plugin) return &fabric;
    const auto found = [](const Sighted& one) { return std::ranges::count(one.on_nodes, true, &Detection::found); };
    if (fabric.plugin->description().fallback || found(fabric) == 0) continue;
    if (best == nullptr || found(fabric) > found(*best)) best = &fabric;
  }
  return selection.choice.plugin == nullptr ? best : nullptr;
}

void select_for_all(const plan::Request& request, Cohort& cohort) {
  const auto select = [&](const std::vector<Node>& nodes) {
    return plan::select_fabric(request.registry, cohort.check->fabric_class, request.choices.for_check(*cohort.check),
                               party_of(cohort, nodes).nodes, request.settings.nics);
  };
  std::vector<Node> nodes = present(cohort);
  if (nodes.empty()) return;
  Selection selection = select(nodes);
  const Sighted* usual = selection.plugin == nullptr && !selection.tied ? usual_fabric(selection) : nullptr;
  if (usual != nullptr && std::ranges::any_of(usual->on_nodes, &Detection::found)) {
    for (std::size_t index = 0; index < nodes.size(); ++index) {
      if (usual->on_nodes[index].found) continue;
      cohort.subjects[nodes[index]].absence =
          "it lacks " + usual->plugin->name() + ": " + usual->on_nodes[index].reason;
    }
    nodes = present(cohort);
    selection = select(nodes);
  }
  plan::refuse_blind_fallback(request.registry, selection, party_of(cohort, nodes).nodes);
  for (std::size_t index = 0; index < selection.on_nodes.size(); ++index)
    cohort.subjects[nodes[index]].detection = std::move(selection.on_nodes[index]);
  cohort.findings = std::move(selection.findings);
  cohort.selection = {.plugin = selection.plugin, .choice = selection.choice, .tied = selection.tied};
}

// What most nodes share tells none of them apart, so it stays with the cohort.
void deal_out_findings(Cohort& cohort) {
  std::map<std::pair<std::string, std::optional<std::string>>, std::set<std::string>> sharers;
  for (const Finding& finding : cohort.findings) {
    if (finding.node) sharers[{finding.id, finding.device}].insert(*finding.node);
  }
  std::map<std::string, Subject*> by_name;
  for (const Node node : present(cohort)) by_name[cohort.subjects[node].facts.host] = &cohort.subjects[node];
  std::erase_if(cohort.findings, [&](const Finding& finding) {
    if (!finding.node || !by_name.contains(*finding.node) ||
        2 * sharers[{finding.id, finding.device}].size() > by_name.size())
      return false;
    by_name[*finding.node]->readiness.push_back(finding);
    return true;
  });
}

void add(Cohort& cohort, const std::vector<Finding>& findings) {
  cohort.findings.insert(cohort.findings.end(), findings.begin(), findings.end());
}

void compare_counts(Cohort& cohort) {
  const Party all = party_of(cohort, present(cohort));
  const bool uses_gpus = cohort.check->engine == Engine::nccl;
  if (uses_gpus) add(cohort, plan::find_missing_gpus(all.nodes));
  add(cohort, plan::find_gpu_shortfalls(all.nodes, *cohort.selection.choice.requirements, uses_gpus));
  add(cohort, plan::find_nic_shortfalls(all.nodes, all.selection));
}

// The floor and the algorithm come from all the nodes, so that no pair has a bar of its own.
void plan_for_all(const plan::Request& request, const References& references, bool one_machine, Cohort& cohort) {
  const std::vector<Node> able = present_where(cohort, [&](const Subject& subject) {
    const bool has_gpus = subject.facts.cuda && std::cmp_greater_equal(subject.facts.cuda->devices.size(),
                                                                       cohort.settings.ranks_per_node.value_or(1));
    return (cohort.check->engine == Engine::host || has_gpus) &&
           (subject.detection.nics.empty() || std::ranges::any_of(subject.detection.nics, &Nic::usable));
  });
  cohort.floors = plan::floors_for(request, *cohort.check);
  cohort.floor = cohort.floors.stated;
  if (able.empty()) return;
  const Party party = party_of(cohort, able);
  const plan::PlanRequest plan{*cohort.check,   party.nodes,   party.selection, {},
                               cohort.settings, cohort.floors, references,      one_machine};
  std::string algorithm;
  for (const plan::PlannedJob& planned : plan::plan_check(plan)) {
    add(cohort, find_unready(plan, planned));
    add(cohort, planned.overrides);
    if (!planned.job) continue;
    cohort.floors.derived = planned.floors.derived;
    cohort.hardware = hardware_of(party.nodes, party.selection, planned);
    const Env& env = planned.job->ranks.front().launch.env;
    if (env.contains("NCCL_ALGO")) algorithm = env.at("NCCL_ALGO");
    if (!request.baseline) continue;
    const RunShape pair{cohort.check->engine,
                        "all_reduce",
                        cohort.selection.plugin->name(),
                        2 * planned.job->spec().local_ranks,
                        2,
                        request.baseline->checks.front().shape.staged};
    cohort.floors.baseline.clear();
    add_baseline_floors(judge::matching_check(*request.baseline, cohort.check->name, pair), cohort.floors);
    const auto held = cohort.floors.baseline.find(*cohort.settings.max_bytes);
    if (held == cohort.floors.baseline.end()) {
      throw Error("baseline.mismatch"_id,
                  request.baseline->path + " has no figure for " + format_size(*cohort.settings.max_bytes),
                  "Give one of its sizes with --max-bytes.");
    }
    if (!cohort.floor) cohort.floor = held->second;
  }
  if (!algorithm.empty()) cohort.settings.env["NCCL_ALGO"] = algorithm;
  if (!cohort.floor) cohort.floor = cohort.floors.derived.floor;
  cohort.why_no_floor = cohort.floors.derived.why_none;
}

// The loss of a NIC renumbers those after it, so a node that has too few is lined up by PCI address.
void line_up_rails(Cohort& cohort) {
  std::map<std::size_t, std::vector<Node>> nodes_by_count;
  for (const Node node : present(cohort)) nodes_by_count[cohort.subjects[node].detection.nics.size()].push_back(node);
  const auto usual = std::ranges::max_element(
      nodes_by_count, {}, [](const auto& entry) { return std::pair(entry.second.size(), entry.first); });
  const std::vector<Nic> model = cohort.subjects[usual->second.front()].detection.nics;
  for (Subject& subject : cohort.subjects) {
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

// NCCL can be held to one NIC only if the plugin's settings name the NICs. Else the host engine stands in.
const Check* choose_rail_check(const Cohort& cohort) {
  if (cohort.check->engine == Engine::host) return cohort.check;
  const config::Plugin& plugin = *cohort.selection.plugin;
  const std::vector<Node> several =
      present_where(cohort, [](const Subject& subject) { return subject.detection.nics.size() > 1; });
  if (several.empty()) return nullptr;
  const Subject& subject = cohort.subjects[several.front()];
  Detection narrowed = subject.detection;
  narrowed.nics.resize(1);
  narrowed.only_these = true;
  const auto env_for = [&](const Detection& detection) {
    return plugin.workload({subject.facts, detection, cohort.selection.choice.parameters}).env;
  };
  if (env_for(narrowed) != env_for(subject.detection)) return cohort.check;
  return plugin.description().provider.empty() ? nullptr : check_for(cohort.check->fabric_class, Engine::host);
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
  // Left free, pairs would differ in the fabric that they use, and could not be compared.
  return check.proves == Check::Proves::no_fallback ? *check_for(check.fabric_class, check.engine) : check;
}

Settings settings_to_localize(const plan::Request& request, const Check& check) {
  constexpr std::uint64_t host_bytes = 16U << 20U;
  Settings settings = request.settings;
  const bool on_gpus = check.engine == Engine::nccl;
  const std::uint64_t bytes = settings.max_bytes.value_or(on_gpus ? derived_floor_from_bytes : host_bytes);
  settings.min_bytes = settings.max_bytes = bytes - bytes % sizeof(float);
  settings.seconds_per_size = on_gpus ? 2 : 0.4;
  return settings;
}

Cohort form_cohort(const plan::Request& request, const References& references, bool one_machine,
                   std::vector<Subject> subjects) {
  Cohort cohort{.subjects = std::move(subjects)};
  const auto with_gpus = present_where(cohort, [](const Subject& subject) { return plan::has_gpu(subject.facts); });
  cohort.check = &check_to_localize(request, !with_gpus.empty());
  cohort.settings = settings_to_localize(request, *cohort.check);
  for (const Node node : present(cohort)) {
    if (cohort.check->engine == Engine::nccl && !with_gpus.empty() && !plan::has_gpu(cohort.subjects[node].facts))
      cohort.subjects[node].absence = "it has no GPU";
  }
  select_for_all(request, cohort);
  if (cohort.selection.plugin == nullptr) return cohort;
  plan::require_engine(*cohort.check, *cohort.selection.plugin);
  compare_counts(cohort);
  plan_for_all(request, references, one_machine, cohort);
  deal_out_findings(cohort);
  line_up_rails(cohort);
  cohort.rail_check = choose_rail_check(cohort);
  return cohort;
}

Party party_of(const Cohort& cohort, const std::vector<Node>& nodes) {
  Party party{.selection = cohort.selection};
  for (const Node node : nodes) {
    party.nodes.push_back(cohort.subjects[node].facts);
    party.selection.on_nodes.push_back(cohort.subjects[node].detection);
  }
  return party;
}

}  // namespace fabricgate::workflow
