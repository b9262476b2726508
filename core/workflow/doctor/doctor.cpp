#include "workflow/doctor/doctor.hpp"

#include <numeric>

#include "base/host_list.hpp"
#include "config/findings/catalogue.hpp"
#include "fabricgate/node_finding.hpp"
#include "judge/links/counters.hpp"
#include "judge/readiness/inventory.hpp"
#include "judge/readiness/readiness.hpp"
#include "plan/gpu_vendors.hpp"
#include "plan/inherited_env.hpp"
#include "plan/readiness.hpp"
#include "plan/requirements.hpp"
#include "plan/selection.hpp"
#include "plan/software.hpp"
#include "workflow/runner/survey.hpp"

namespace fabricgate::workflow {
namespace {

// Leaves out the nodes that sent no facts, so that the others can still be checked. The survey already reported the
// missing nodes.
std::vector<NodeFacts> nodes_that_answered(const cluster::SurveyOutcome& surveyed) {
  std::vector<NodeFacts> nodes = surveyed.nodes;
  if (!surveyed.findings.empty()) std::erase_if(nodes, [](const NodeFacts& node) { return node.host.empty(); });
  return nodes;
}

void capture_node(const std::vector<NodeFacts>& nodes, const cluster::SurveyOutcome& surveyed,
                  const DoctorOptions& options) {
  if (nodes.size() > 1) refuse_option("capture", "it saves one node, and there are " + std::to_string(nodes.size()));
  options.save_capture(nodes.front(), surveyed.links_of(nodes.front()).counters);
}

// Reports a fabric that only some of the nodes have, and compares the NICs of those nodes with each other.
FabricSummary report_partial_fabric(const std::vector<NodeFacts>& nodes, Selection selection, Result& result) {
  std::vector<NodeFacts> members;
  std::vector<std::string> hosts;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (!selection.on_nodes[node].found) continue;
    members.push_back(nodes[node]);
    hosts.push_back(nodes[node].host);
  }
  std::erase_if(selection.on_nodes, [](const Detection& detection) { return !detection.found; });
  result.add(selection.findings);
  result.add(plan::find_nic_shortfalls(members, selection));
  return {.class_ = selection.plugin->description().class_,
          .name = selection.plugin->name(),
          .reason = selection.on_nodes.front().reason + "; only on " + fold_hosts(hosts)};
}

// Selects one fabric of each class that the nodes have. If some nodes lack it, the others are still checked.
std::vector<Selection> select_fabrics(const plan::Request& request, const std::vector<NodeFacts>& nodes, Result& result,
                                      std::vector<FabricSummary>& summaries) {
  std::set<std::string> classes;
  for (const config::Plugin& plugin : request.registry.plugins) classes.insert(plugin.description().class_);
  std::vector<Selection> selections;
  for (const std::string& fabric_class : classes) {
    const Check* known = check_for(fabric_class, Engine::nccl);
    Choice choice = request.choices.for_check(known != nullptr ? *known : Check{.fabric_class = fabric_class});
    choice.engine = request.engine.value_or(Engine::nccl);
    Selection selection = plan::select_fabric(request.registry, fabric_class, choice, nodes, request.settings.nics);
    std::vector<Selection> partial;
    if (selection.plugin == nullptr && !selection.tied)
      partial = plan::select_where_present(request.registry, selection, nodes);
    // Having no fabric of a class on any node is a fault only if the user asked for that fabric or its check.
    const auto absent = std::ranges::find(selection.findings, "fabric.absent"_id, &Finding::id);
    if (absent != selection.findings.end() && partial.empty() && !selection.named() &&
        std::ranges::count(request.checks, fabric_class, &Check::fabric_class) == 0) {
      summaries.push_back({.class_ = fabric_class, .reason = absent->message});
      selection.findings.erase(absent);
    }
    result.add(selection.findings);
    if (selection.tied) result.record(Verdict::error);
    for (Selection& part : partial) {
      summaries.push_back(report_partial_fabric(nodes, part, result));
      selections.push_back(std::move(part));
    }
    if (selection.plugin == nullptr) continue;
    summaries.push_back(
        {.class_ = fabric_class, .name = selection.plugin->name(), .reason = selection.on_nodes.front().reason});
    result.add(plan::find_nic_shortfalls(nodes, selection));
    selections.push_back(std::move(selection));
  }
  return selections;
}

bool wants_gpus(const plan::Request& request, const std::vector<NodeFacts>& nodes) {
  return std::ranges::any_of(plan::checks_to_run(request, std::ranges::any_of(nodes, plan::has_gpu)),
                             [](const Check* check) { return check->engine == Engine::nccl; });
}

judge::ReadinessInput readiness_input(const plan::Request& request, const std::vector<NodeFacts>& nodes,
                                      const std::vector<Selection>& selections, bool staged) {
  judge::ReadinessInput input{.nodes = nodes,
                              .gpu_vendors = *request.choices.gpu_vendors,
                              .engine = wants_gpus(request, nodes) ? Engine::nccl : Engine::host,
                              .thorough = true};
  for (const Selection& selection : selections) input.selections.push_back(&selection);
  std::set<int> gpu_counts;  // of the nodes that have GPUs
  for (const NodeFacts& node : nodes) {
    Env& env = input.envs.emplace_back(request.settings.env);
    for (const Selection& selection : selections)
      env.merge(plan::script_env(node, selection.plugin->description()).env);
    env.merge(plan::inherited_settings(node));
    for (const Selection& selection : selections) {
      const Description& fabric = selection.plugin->description();
      if (staged && fabric.benchmark) env.merge(plan::inherited_env(node, fabric));
    }
    const std::size_t gpus = node.cuda ? node.cuda->devices.size() : node.gpus.size();
    if (gpus != 0) gpu_counts.insert(static_cast<int>(gpus));
  }
  input.ranks_per_node = request.settings.ranks_per_node.value_or(
      input.engine == Engine::nccl && !gpu_counts.empty() ? *gpu_counts.begin() : 1);
  return input;
}

void check_gpu_software(const std::vector<NodeFacts>& nodes, const GpuVendors& vendors, judge::ReadinessReport& report,
                        Result& result) {
  std::vector<NodeFacts> asked;
  for (const NodeFacts& node : nodes) {
    const std::string driver = runtime_name(vendors.of(node).gpus.libraries) + " driver";
    if (report.can_make(driver, node.cuda.has_value(),
                        node.captured ? "a captured node does not show it" : "it gave no usable answer", node.host))
      asked.push_back(node);
    if (!node.nccl || node.nccl->error.empty()) continue;
    report.add(node_warning(node, "", "nccl.unavailable"_id, node.nccl->error));
  }
  result.add(plan::find_missing_gpus(asked, vendors));
}

// Judges the error counters' totals, which show a link that failed while no job was running.
void check_link_history(const plan::Request& request, const std::vector<NodeFacts>& nodes,
                        const cluster::SurveyOutcome& surveyed, const Selection& selection,
                        judge::ReadinessReport& report) {
  const judge::CounterRules rules(request.choices.requirements->references.links, request.registry);
  std::vector<judge::NodeLinks> fleet;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const NodeFacts& node = nodes[index];
    fleet.push_back({&node, judge::list_links(node, selection.on_nodes[index].nics, surveyed.links_of(node))});
    for (judge::Link& link : fleet.back().links) {
      if (!link.counters.empty()) report.made("error counters");
      if (const auto saturation = judge::find_saturation(node, rules, link)) report.add(*saturation);
    }
  }
  for (Finding& finding : judge::find_worn_links(fleet, rules)) report.add(std::move(finding));
}

std::vector<NodeInventory> take_inventory(const std::vector<NodeFacts>& nodes, const std::vector<Selection>& selections,
                                          const std::vector<NicSettings>& settings) {
  std::map<std::string, std::vector<NicSettings>> settings_of;
  for (const NicSettings& nic : settings) settings_of[nic.node].push_back(nic);
  std::vector<NodeInventory> inventory;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    std::vector<Nic> nics;
    for (const Selection& selection : selections)
      std::ranges::copy(selection.on_nodes[node].nics, std::back_inserter(nics));
    inventory.push_back(judge::inventory_of(nodes[node], nics, settings_of[nodes[node].host]));
  }
  return inventory;
}

}  // namespace

std::vector<Selection> check_nodes(const plan::Request& request, const cluster::SurveyOutcome& surveyed,
                                   const DoctorOptions& options, Result& result, Readiness& readiness) {
  result.add(surveyed.findings);
  const std::vector<NodeFacts> nodes = nodes_that_answered(surveyed);
  if (nodes.empty()) {
    result.record(Verdict::inconclusive);
    return {};
  }
  if (options.capture_file) capture_node(nodes, surveyed, options);
  CheckedNodes& summary = readiness.node_sets.emplace_back(CheckedNodes{.capture_file = options.capture_file});
  std::ranges::transform(nodes, std::back_inserter(summary.nodes), &NodeFacts::host);
  if (const Platform* platform = request.choices.requirements->references.find_platform(nodes.front()))
    summary.platform = platform->name;

  if (wants_gpus(request, nodes)) plan::require_one_gpu_vendor(nodes, *request.choices.gpu_vendors);
  std::vector<Selection> selections = select_fabrics(request, nodes, result, summary.fabrics);
  const judge::ReadinessInput input = readiness_input(request, nodes, selections, result.staged);
  std::vector<const NodeFacts*> fleet(nodes.size());
  std::iota(fleet.begin(), fleet.end(), nodes.data());
  for (const Selection& selection : selections) {
    if (input.engine == Engine::nccl) plan::require_env_script(selection.plugin->description(), fleet);
  }
  judge::ReadinessReport report = judge::report_readiness(input);
  for (const NodeFacts& node : nodes) {
    const bool shows_devices = !node.pci.empty() || !node.ports.empty() || !node.interfaces.empty();
    report.can_make("fabrics and their ports", shows_devices, "no device is shown", node.host);
  }
  for (const Selection& selection : selections) check_link_history(request, nodes, surveyed, selection, report);
  if (input.engine == Engine::nccl) check_gpu_software(nodes, input.gpu_vendors, report, result);
  result.add(
      plan::find_gpu_shortfalls(nodes, *request.choices.requirements, input.gpu_vendors, input.engine == Engine::nccl));
  result.add(report.findings());
  config::replace_remedies(input.gpu_vendors.of(nodes.front()).gpus.remedies, result.findings);
  readiness.nics.insert(readiness.nics.end(), report.nics.begin(), report.nics.end());
  std::ranges::move(take_inventory(nodes, selections, report.nics), std::back_inserter(readiness.inventory));
  summary.checked = report.checked();

  // A captured node cannot show everything that a recipe expects, so an expectation that could not be checked makes the
  // verdict inconclusive only on live nodes.
  const bool expectation_unchecked =
      !options.root && std::ranges::count(result.findings, plan::unchecked_id, &Finding::id) != 0;
  result.record(report.checked_nothing() || expectation_unchecked ? Verdict::inconclusive : Verdict::pass);
  return selections;
}

Document doctor(const Session& session, const plan::Request& request, const DoctorOptions& options) {
  plan::require_matching_engine(request);
  Document document{.readiness = Readiness()};
  if (options.root) {
    const cluster::SurveyOutcome surveyed =
        survey_local(options.root, request.registry, request.choices, true, session.timeout_seconds);
    check_nodes(request, surveyed, options, document.result, *document.readiness);
    return document;
  }
  const auto check = [&](const plan::Request& part, RunContext& context, Result& result) {
    result.staged = context.staged;
    context.thorough = true;
    check_nodes(part, survey_once(part, context), options, result, *document.readiness);
  };
  document.result = with_agents(session, request, check, {.tolerates_absence = true, .tolerates_shortfalls = true});
  return document;
}

}  // namespace fabricgate::workflow
