#include "judge/readiness/readiness.hpp"

#include "base/files.hpp"
#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "cli/options.hpp"
#include "cli/session.hpp"
#include "cluster/launchers/local.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/text.hpp"
#include "node/facts/capture.hpp"
#include "plan/inherited_env.hpp"
#include "plan/readiness.hpp"
#include "plan/reference_facts.hpp"
#include "plan/requirements.hpp"
#include "report/machine/json_report.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::cli {
namespace {

constexpr double doctor_timeout_seconds = 15 * 60;

// A node that sent no facts has its finding, and does not keep the others from being checked.
std::vector<NodeFacts> nodes_that_answered(const cluster::SurveyOutcome& surveyed) {
  std::vector<NodeFacts> nodes = surveyed.nodes;
  if (!surveyed.findings.empty()) std::erase_if(nodes, [](const NodeFacts& node) { return node.host.empty(); });
  return nodes;
}

void check_gpu_software(const std::vector<NodeFacts>& nodes, judge::ReadinessReport& report, Result& result) {
  std::vector<NodeFacts> asked;
  for (const NodeFacts& node : nodes) {
    if (report.can_make("CUDA driver", node.cuda.has_value(), "it was not asked", node.host)) asked.push_back(node);
    if (!node.nccl || node.nccl->error.empty()) continue;
    report.add(node_finding(node, "", "nccl.unavailable"_id, node.nccl->error,
                            "Put libnccl.so.2 on LD_LIBRARY_PATH, or run this in the job's container.",
                            Severity::warning));
  }
  result.add(plan::find_missing_gpus(asked));
}

class Visit {
 public:
  explicit Visit(const Invocation& invocation) : invocation_(invocation) {}

  void see(const plan::Request& request, const cluster::SurveyOutcome& surveyed, Result& result) {
    result.add(surveyed.findings);
    const std::vector<NodeFacts> nodes = nodes_that_answered(surveyed);
    if (nodes.empty()) return;
    std::vector<std::string> hosts(nodes.size());
    std::ranges::transform(nodes, hosts.begin(), &NodeFacts::host);
    line("nodes", hosts.front().empty() ? counted(nodes.size(), "node") : fold_hosts(hosts));
    if (const Platform* platform = request.choices.requirements->references.find_platform(nodes.front()))
      line("platform", platform->name);
    capture(nodes);

    const std::vector<Selection> selections = select_fabrics(request, nodes, result);
    const bool wants_gpus = std::ranges::any_of(plan::checks_to_run(request, std::ranges::any_of(nodes, plan::has_gpu)),
                                                [](const Check* check) { return check->engine == Engine::nccl; });
    judge::ReadinessInput input{.nodes = nodes, .engine = wants_gpus ? Engine::nccl : Engine::host, .thorough = true};
    for (const Selection& selection : selections) input.selections.push_back(&selection);
    std::size_t fewest_gpus = SIZE_MAX;
    for (const NodeFacts& node : nodes) {
      Env& env = input.envs.emplace_back(request.settings.env);
      env.merge(plan::inherited_settings(node));
      for (const Selection& selection : selections) {
        const Description& fabric = selection.plugin->description();
        if (result.staged && fabric.benchmark) env.merge(plan::inherited_env(node, fabric));
      }
      fewest_gpus = std::min(fewest_gpus, node.cuda ? node.cuda->devices.size() : node.gpus.size());
    }
    input.ranks_per_node = request.settings.ranks_per_node.value_or(wants_gpus ? static_cast<int>(fewest_gpus) : 1);

    judge::ReadinessReport report = judge::report_readiness(input);
    for (const NodeFacts& node : nodes) {
      const bool shows_devices = !node.pci.empty() || !node.ports.empty() || !node.interfaces.empty();
      report.can_make("fabrics and their ports", shows_devices, "no device is shown", node.host);
    }
    if (wants_gpus) check_gpu_software(nodes, report, result);
    result.add(plan::find_gpu_shortfalls(nodes, *request.choices.requirements, wants_gpus));
    result.add(report.findings());
    nics_.insert(nics_.end(), report.nics.begin(), report.nics.end());
    line("checked", report.checked().empty() ? "nothing" : join(report.checked()));
    checked_something_ = checked_something_ || !report.checked_nothing();
  }

  Reply conclude(Result result) const {
    invocation_.sign(result);
    // A capture cannot show all that a recipe expects, and is not asked to.
    const bool lacks_evidence =
        !checked_something_ || (!invocation_.arguments.has("root") &&
                                std::ranges::count(result.findings, plan::unchecked_id, &Finding::id) != 0);
    if (lacks_evidence && result.verdict == Verdict::pass) result.verdict = Verdict::inconclusive;
    if (invocation_.json) return {report::json_report(result, nics_), result.verdict};
    const auto count = [&](Severity severity) {
      return counted(std::ranges::count(result.findings, severity, &Finding::severity), name_of(severity));
    };
    const report::Palette& palette = invocation_.palette;
    const std::string findings = report::text_findings(result, palette);
    return {report::badge(result.verdict, palette) + (result.staged ? " (staged): " : ": ") + count(Severity::error) +
                ", " + count(Severity::warning) + "\n" + summary_ + (findings.empty() ? "" : "\n" + findings),
            result.verdict};
  }

 private:
  void line(const std::string& label, const std::string& text) {
    constexpr std::size_t column = 9;
    summary_ +=
        "  " + label + std::string(column - std::min(label.size(), column - 1), ' ') + report::printable(text) + "\n";
  }

  void capture(const std::vector<NodeFacts>& nodes) {
    const auto path = invocation_.arguments.text("capture");
    if (!path) return;
    if (nodes.size() > 1)
      Arguments::refuse("capture", "it saves one node, and there are " + std::to_string(nodes.size()));
    replace_file(*path, node::capture_text(nodes.front()));
    line("saved", *path);
  }

  std::vector<Selection> select_fabrics(const plan::Request& request, const std::vector<NodeFacts>& nodes,
                                        Result& result) {
    std::set<std::string> classes;
    for (const config::Plugin& plugin : request.registry.plugins) classes.insert(plugin.description().class_);
    std::vector<Selection> selections;
    for (const std::string& fabric_class : classes) {
      const Check* known = check_for(fabric_class, Engine::nccl);
      const Choice choice = request.choices.for_check(known != nullptr ? *known : Check{.fabric_class = fabric_class});
      Selection selection = plan::select_fabric(request.registry, fabric_class, choice, nodes, request.settings.nics);
      // Most nodes have no fabric of most classes, which is a fault only if one was asked for.
      const auto absent = std::ranges::find(selection.findings, "fabric.absent"_id, &Finding::id);
      if (absent != selection.findings.end() && !selection.named() &&
          std::ranges::count(request.checks, fabric_class, &Check::fabric_class) == 0) {
        line(fabric_class, absent->message);
        selection.findings.erase(absent);
      }
      result.add(selection.findings);
      if (selection.tied) result.verdict = Verdict::error;
      if (selection.plugin == nullptr) continue;
      line(fabric_class, selection.plugin->name() + ": " + selection.on_nodes.front().reason);
      result.add(plan::find_nic_shortfalls(nodes, selection));
      selections.push_back(std::move(selection));
    }
    return selections;
  }

  const Invocation& invocation_;
  std::string summary_;
  std::vector<NicSettings> nics_;
  bool checked_something_ = false;
};

// This machine's CUDA driver and NCCL say nothing of a captured node, so they are not asked.
cluster::SurveyOutcome survey_root(const Invocation& invocation, const plan::Request& request,
                                   const std::string& root) {
  for (const std::string& option : launcher_options()) {
    if (invocation.arguments.has(option)) Arguments::refuse(option, "it cannot be given with --root");
  }
  Loop loop;
  cluster::Fleet fleet(loop);
  cluster::launch_local(fleet, {{"", root}});
  cluster::SurveyOutcome surveyed =
      cluster::survey_fleet(fleet, {invocation.registry.probes(true)},
                            from_now(invocation.arguments.seconds("timeout").value_or(doctor_timeout_seconds)));
  for (NodeFacts& node : surveyed.nodes) plan::add_reference_facts(request.choices.requirements->references, node);
  return surveyed;
}

Reply perform_doctor(const Invocation& invocation) {
  const plan::Request request = read_request(invocation, false);
  plan::checks_to_run(request, true);
  Visit visit(invocation);
  Result result;
  if (const auto root = invocation.arguments.text("root")) {
    visit.see(request, survey_root(invocation, request, *root), result);
  } else {
    result = with_agents(invocation, request, doctor_timeout_seconds,
                         [&](const plan::Request& part, workflow::RunContext& context, Result& so_far) {
                           so_far.staged = context.staged;
                           context.thorough = true;
                           visit.see(part, workflow::survey_once(part, context), so_far);
                         });
  }
  return visit.conclude(std::move(result));
}

}  // namespace

CliCommand doctor_command() {
  std::vector<std::string> options = launcher_options();
  options.insert(options.end(), {"root", "fabric", "recipe", "profile", "engine", "nics", "ranks-per-node", "env",
                                 "timeout", "platforms", "line-rate"});
  return {.name = "doctor",
          .summary = "Check that nodes are ready for a job, and say what to repair",
          .example = "fabricgate doctor --launcher slurm --nodes 'gpu[01-04]'",
          .options = options,
          .own_options = {{"capture", "FILE", "save the node's facts for a bug report; --root reads them"},
                          {"timeout", "TIME", "for the whole command (15m)"}},
          .perform = perform_doctor};
}

}  // namespace fabricgate::cli
