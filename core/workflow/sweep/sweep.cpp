#include "workflow/sweep/sweep.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "judge/topology/prediction.hpp"
#include "model/fabric_rules.hpp"
#include "plan/readiness.hpp"
#include "plan/selection.hpp"
#include "workflow/runner/aliases.hpp"
#include "workflow/runner/plugin_benchmark.hpp"
#include "workflow/runner/survey.hpp"

namespace fabricgate::workflow {
namespace {

constexpr const char* gdr_variable = "NCCL_NET_GDR_LEVEL";

plan::Request request_for(const plan::Request& base, const SweepResult& sweep, const SweepValue& value) {
  plan::Request request = base;
  // Default to the Ring algorithm. With other algorithms, NVLink carries much of the traffic and hides the network's
  // speed.
  const Check& check = *base.checks.front();
  request.settings.prefers_ring = check.proves == Check::Proves::network && !traits_of(check.collective).point_to_point;
  if (!value.baseline) {
    request.settings.env[sweep.variable] = value.value;
    return request;
  }
  const auto fallback = std::ranges::find_if(
      base.registry.plugins, [](const config::Plugin& plugin) { return plugin.description().fallback; });
  if (fallback == base.registry.plugins.end())
    throw Error("input.fabric"_id, "the sweep compares with sockets, but the socket plugin is not loaded",
                "Check the install.");
  request.choices = config::Choices(base.registry, fallback->name(), "", {});
  request.choices.gpu_vendors = base.choices.gpu_vendors;
  request.settings.nics.clear();
  request.settings.cross_rail = false;
  return request;
}

// A sweep changes speed and GPUDirect on purpose, so findings about them are not faults.
const Finding* find_fault(const Result& run) {
  const auto is_fault = [&](const Finding& finding) {
    const bool varied = finding.id.starts_with("speed.") || finding.id.starts_with("gdr.");
    const CheckResult& check = run.checks.front();
    const bool measured =
        check.completed && check.transport.proof != Proof::unproven && finding.id != "transport.not-shown"_id;
    return !varied && (finding.severity == Severity::error || (finding.severity == Severity::warning && !measured));
  };
  const auto found = std::ranges::find_if(run.findings, is_fault);
  return found == run.findings.end() ? nullptr : &*found;
}

void predict(const Selection& selection, const std::vector<NodeFacts>& nodes, SweepResult& sweep) {
  for (SweepValue& value : sweep.values) {
    if (value.baseline || selection.plugin == nullptr) continue;
    value.predicted_gdr_share = 0;
    for (std::size_t node = 0; node < nodes.size() && value.predicted_gdr_share; ++node) {
      const auto share = judge::predicted_gdr_share(nodes[node], selection.on_nodes[node].nics, value.value);
      value.predicted_gdr_share =
          share ? std::optional(*value.predicted_gdr_share + *share / static_cast<double>(nodes.size())) : std::nullopt;
    }
  }
}

std::map<std::string, std::string> setup_of(const CheckResult& check, const std::vector<NodeFacts>& nodes,
                                            const std::string& variable) {
  std::vector<std::string> hosts(nodes.size());
  std::ranges::transform(nodes, hosts.begin(), &NodeFacts::host);
  std::map<std::string, std::string> setup = check.setup;
  setup.erase(variable);
  setup.insert({{"check", check.name}, {"fabric", check.fabric.value_or("")}, {"nodes", fold_hosts(hosts, max_hosts)}});
  if (check.cross_rail) setup["cross-rail"] = "yes";
  return setup;
}

}  // namespace

SweepResult gdr_sweep() {
  return {.variable = gdr_variable, .values = {{"LOC"}, {"PIX"}, {"PXB"}, {"PHB"}, {"SYS"}, {"sockets", true}}};
}

void run_sweep(const plan::Request& asked, const judge::Judge& judge, RunContext& context, SweepResult& sweep,
               Result& result) {
  const cluster::SurveyOutcome& surveyed = survey_once(asked, context);
  refuse_aliases(context, surveyed);
  result.add(surveyed.findings);
  if (!surveyed.findings.empty()) return;
  plan::Request request = asked;
  request.checks = {plan::checks_to_run(asked, sweep.variable.starts_with("NCCL_") ||
                                                   std::ranges::any_of(surveyed.nodes, plan::has_gpu))
                        .front()};
  if (const Check* own = detected_benchmark(asked, surveyed.nodes)) request.checks = {own};
  const Check& swept = *request.checks.front();
  const Selection selection = plan::select_fabric(
      request.registry, swept.fabric_class, request.choices.for_check(swept), surveyed.nodes, request.settings.nics);
  if (selection.plugin != nullptr && is_fixed(selection.plugin->description(), sweep.variable))
    refuse_fixed(selection.plugin->description(), "the sweep changes " + sweep.variable);
  if (sweep.variable == gdr_variable) predict(selection, surveyed.nodes, sweep);
  const auto progress = context.progress;
  std::set<std::string> reported;
  for (std::size_t turn = 0; turn < sweep.values.size() * static_cast<std::size_t>(sweep.repeats); ++turn) {
    const std::size_t round = turn / sweep.values.size();
    SweepValue& value = sweep.values[(turn + round) % sweep.values.size()];
    context.progress = [&](const std::string& step) {
      progress(fmt::format("round {} of {}, {}: {}", round + 1, sweep.repeats, value.value, step));
    };
    Result run;
    run_checks(request_for(request, sweep, value), judge, context, run);
    run.sort_findings();
    context.progress = progress;
    // A plugin's benchmark gives a figure for each node, and the slowest counts.
    const CheckResult& check = run.checks.front().engine == Engine::plugin
                                   ? *std::ranges::min_element(run.checks, {}, &CheckResult::busbw_gbs)
                                   : run.checks.front();
    result.staged = run.staged;
    if (!value.baseline && check.completed && sweep.setup.empty())
      sweep.setup = setup_of(check, surveyed.nodes, sweep.variable);
    const auto ends_sweep = [](const Finding& finding) {
      return has(
          std::array{"run.interrupted"_id, "run.timeout"_id, "node.lost"_id, "rails.single"_id, "rails.isolated"_id},
          finding.id);
    };
    // A check with no log (`source`) never started, and would not start with another value either.
    const bool cannot_go_on = (!check.source && !value.baseline) || std::ranges::any_of(run.findings, ends_sweep);
    for (Finding finding : run.findings) {
      finding.check.reset();
      const bool of_the_nodes =
          finding.node && finding.severity == Severity::warning && !value.baseline && !finding.id.starts_with("gdr.");
      // If the CPU set the figures, they hide any difference that the values make to the network.
      const bool limits_figures = finding.id == "speed.cpu-bound"_id;
      if ((cannot_go_on || of_the_nodes || limits_figures) &&
          reported.insert(finding.id + finding.node.value_or("") + finding.device.value_or("")).second)
        result.add({finding});
    }
    if (cannot_go_on) {
      return result.record(Verdict::inconclusive);
    }
    if (const Finding* fault = find_fault(run); fault != nullptr || !check.busbw_gbs) {
      value.failures.push_back(fault != nullptr ? fault->id + ": " + fault->message : "nothing was measured");
    } else {
      value.busbw_gbs.push_back(*check.busbw_gbs);
      value.gdr_share = check.transport.gdr_share;
      sweep.bytes = check.bytes;
    }
  }
}

Document launch_sweep(const Session& session, const plan::Request& request, const judge::Judge& judge,
                      SweepResult sweep) {
  plan::require_matching_engine(request);
  Result result = with_agents(session, request, [&](const plan::Request& part, RunContext& context, Result& so_far) {
    run_sweep(part, judge, context, sweep, so_far);
  });
  result.record(conclude_sweep(sweep));
  return {.result = result, .sweep = sweep};
}

}  // namespace fabricgate::workflow
