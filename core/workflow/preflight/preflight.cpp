#include "workflow/preflight/preflight.hpp"

#include <cstdlib>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "config/findings/catalogue.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/text.hpp"
#include "plan/readiness.hpp"
#include "workflow/doctor/doctor.hpp"
#include "workflow/preflight/idle_gpus.hpp"
#include "workflow/run/run.hpp"
#include "workflow/runner/survey.hpp"

namespace fabricgate::workflow {
namespace {

bool is_error(const Finding& finding) {
  return finding.severity == Severity::error;
}

// A prolog is told only of its job's GPUs, and the others would seem to be missing.
void show_all_gpus(const GpuVendors& vendors) {
  for (const std::string& name : built_in_vendor().gpus.visible_env) unsetenv(name.c_str());
  for (const GpuVendor& vendor : vendors.known) {
    for (const std::string& name : vendor.gpus.visible_env) unsetenv(name.c_str());
  }
}

// Jobs bring their own NCCL, so the version of the one that a hook would load says nothing about the node.
plan::Request without_expected_nccl(plan::Request request) {
  Requirements requirements = *request.choices.requirements;
  requirements.stated.nccl.reset();
  request.choices.requirements = std::make_shared<const Requirements>(std::move(requirements));
  return request;
}

// Why the GPU runtime's answer says nothing about the node's GPUs. Empty if it does.
std::string doubt_about_runtime(const CudaFacts& cuda) {
  if (cuda.error.starts_with("cannot load") || cuda.error.starts_with("the process that") ||
      contains(cuda.error, "stub"))
    return cuda.error;
  const auto is_slice = [](const CudaDevice& gpu) { return contains(gpu.name, " MIG "); };
  return std::ranges::any_of(cuda.devices, is_slice) ? "they are partitioned with MIG" : "";
}

// One size, large enough to be timed, and few operations.
plan::Request short_all_reduce(plan::Request request, bool has_gpus) {
  const Engine engine =
      plan::checks_to_run(request, has_gpus).front()->engine == Engine::host ? Engine::host : Engine::nccl;
  request.checks = {check_for(default_nccl_check().fabric_class, engine)};
  Settings& settings = request.settings;
  settings.min_bytes = settings.max_bytes = (engine == Engine::nccl ? 256U : 1U) << 20U;
  settings.iterations = 5;
  settings.floor_optional = true;
  return request;
}

class Preflight {
 public:
  Preflight(const plan::Request& request, const PreflightOptions& options, double budget_seconds)
      : request_(request),
        options_(options),
        links_(request, options.state),
        tool_seconds_(budget_seconds * (request.settings.through_nics ? 0.4 : 0.7)) {}

  void adjust(Survey& survey) const {
    survey.links = links_.query();
    survey.tool_seconds = tool_seconds_;
    if (request_.settings.through_nics) ask_for_gpu_usage(survey.probes);
  }

  void check(cluster::SurveyOutcome& surveyed, Result& result) {
    if (!surveyed.findings.empty()) {
      // An agent that did not answer shows nothing about the node.
      for (Finding& finding : surveyed.findings) finding.severity = Severity::warning;
      return doubts_.swap(surveyed.findings);
    }
    drop_unusable_facts(surveyed, result);
    const std::vector<Selection> selections =
        check_nodes(request_, surveyed, {}, result, document_.readiness.emplace());
    doubt_silent_tools(surveyed, selections);
    const auto network = std::ranges::find(selections, default_nccl_check().fabric_class,
                                           [](const Selection& one) { return one.plugin->description().class_; });
    // The check of link health reports saturation too, for more counters.
    std::vector<Finding> findings = std::exchange(result.findings, {});
    std::erase_if(findings, [](const Finding& finding) { return finding.id == "link.saturated"_id; });
    // The state is left alone while the node starts, so that what it logs meanwhile is judged afterwards.
    const std::optional<double> uptime = surveyed.links_of(surveyed.nodes.front()).uptime_seconds;
    if (uptime && *uptime < options_.boot_seconds) starting_ = uptime;
    if (starting_) links_.leave_state_alone();
    const LinkOutcome outcome = links_.judge(surveyed, network == selections.end() ? nullptr : &*network, findings);
    result.add(findings);
    document_.link_health = outcome.health;
    if (outcome.state_failure) doubts_.emplace_back(*outcome.state_failure).severity = Severity::warning;
  }

  void send_traffic(const MakeJudge& make_judge, RunContext& context, Result& result) {
    if (!request_.settings.through_nics || !document_.readiness || result.verdict > Verdict::inconclusive) return;
    const NodeFacts& node = survey_once(request_, context).nodes.front();
    const auto skip = [&](const std::string& reason, Severity severity) {
      return node_finding(node, "", "preflight.no-traffic"_id, "the all-reduce was skipped, because " + reason, "",
                          severity);
    };
    const auto busy = find_busy_gpus(node);
    if (!doubts_.empty()) {
      result.add({skip("the other checks are incomplete", Severity::info)});
    } else if (!busy) {
      doubts_.push_back(skip("it is not known whether the GPUs are idle", Severity::warning));
    } else if (!busy->empty()) {
      result.add(
          {skip(counted(busy->size(), "GPU") + (busy->size() == 1 ? " is" : " are") + " in use", Severity::info)});
    } else {
      measure(short_all_reduce(request_, plan::has_gpu(node)), make_judge(), context, result);
    }
  }

  Document finish(Result result) {
    if (starting_ && result.verdict == Verdict::fail) {
      doubts_.insert(doubts_.begin(), {.id = "preflight.booting"_id,
                                       .severity = Severity::warning,
                                       .message = "the node booted " + format_duration(*starting_) +
                                                  " ago, and is not ready yet: " + result.findings.front().message});
    }
    if (options_.judges_node) keep_only_node_faults(result);
    result.findings.insert(result.findings.begin(), doubts_.begin(), doubts_.end());
    result.sort_findings();
    if (!doubts_.empty()) result.record(Verdict::inconclusive);
    document_.result = std::move(result);
    return std::move(document_);
  }

 private:
  // One failure does not show that the node is to blame, so a failed all-reduce is run again. Only an error that both
  // runs have stays an error.
  static void measure(plan::Request request, const judge::Judge& judge, RunContext& context, Result& result) {
    const auto run_once = [&] {
      const std::chrono::duration<double> left = context.deadline - Clock::now();
      request.settings.hang_seconds = left.count() / 2;
      Result run;
      run_checks(request, judge, context, run);
      return run;
    };
    Result first = run_once();
    if (first.verdict == Verdict::fail) {
      const Result second = run_once();
      for (Finding& finding : first.findings) {
        const auto repeats = [&](const Finding& other) { return is_error(other) && other.id == finding.id; };
        if (!is_error(finding) || std::ranges::any_of(second.findings, repeats)) continue;
        finding.severity = Severity::warning;
        finding.message += "; a second run did not show this";
      }
      if (std::ranges::none_of(first.findings, is_error)) first.verdict = Verdict::inconclusive;
    }
    for (CheckResult& check : first.checks) check.verdict = std::min(check.verdict, first.verdict);
    result.checks = std::move(first.checks);
    // What the all-reduce found comes first, so that the line explains its verdict.
    result.findings.insert(result.findings.begin(), first.findings.begin(), first.findings.end());
    result.sort_findings();
    result.record(first.verdict);
  }

  // A library that did not answer in time is a missing fact, and not a broken driver.
  void drop_unusable_facts(cluster::SurveyOutcome& surveyed, Result& result) {
    NodeFacts& node = surveyed.nodes.front();
    const std::set<std::string>& late = surveyed.timed_out;
    if (!late.empty()) {
      result.add({node_warning(node, "", "preflight.timed-out"_id,
                               join(late) + " did not answer within " + format_figure(tool_seconds_) + " s")});
    }
    if (late.contains("verbs") || options_.judges_node) node.verbs.reset();
    if (late.contains("libfabric") || options_.judges_node) node.libfabric.reset();
    if (late.contains("nccl") || (options_.judges_node && node.nccl && !node.nccl->error.empty())) node.nccl.reset();
    if (options_.judges_node) node.process.reset();
    const std::string doubt =
        node.cuda && (late.contains("cuda") || options_.judges_node) ? doubt_about_runtime(*node.cuda) : "";
    if (doubt.empty()) return;
    if (!node.gpus.empty())
      doubts_.push_back(node_warning(node, "", "preflight.gpus-unchecked"_id, "the GPUs were not checked: " + doubt));
    node.cuda.reset();
  }

  // A plugin's quick commands are those that every run needs, as nvidia-smi is for the state of NVLink.
  void doubt_silent_tools(const cluster::SurveyOutcome& surveyed, const std::vector<Selection>& selections) {
    const NodeFacts& node = surveyed.nodes.front();
    if (node.captured || request_.engine == Engine::host) return;
    for (const config::Plugin& plugin : request_.registry.plugins) {
      std::vector<NodeCommand> commands = plugin.description().probes.commands;
      std::erase_if(commands, [](const NodeCommand& one) {
        return one.thorough || !one.link_layer.empty() || one.arguments.empty();
      });
      const auto answered = [&](const NodeCommand& one) { return node.commands.contains(one.name); };
      const auto hung = [&](const NodeCommand& one) { return surveyed.timed_out.contains(one.arguments.front()); };
      if (commands.empty() || std::ranges::any_of(commands, answered)) continue;
      if (std::ranges::count(selections, &plugin, &Selection::plugin) == 0 && std::ranges::none_of(commands, hung))
        continue;
      doubts_.push_back(node_warning(
          node, "", "preflight.gpus-unchecked"_id,
          plugin.name() + " was not checked, because " + commands.front().arguments.front() + " gave no answer"));
    }
  }

  // Any other error may come from our own set-up, such as a recipe for another kind of node, or from the network.
  void keep_only_node_faults(Result& result) const {
    if (result.verdict < Verdict::fail) return;
    std::set<std::string> faults = starting_ ? std::set<std::string>() : config::node_fault_ids(request_.registry);
    // Without one of the plugins, the node's real fabric may have gone unseen.
    const auto is_skipped = [](const Finding& finding) { return finding.id == "plugin.skipped"_id; };
    if (std::ranges::any_of(request_.registry.warnings, is_skipped) || std::ranges::any_of(result.findings, is_skipped))
      faults.erase("expect.network"_id);
    for (Finding& finding : result.findings) {
      if (is_error(finding) && !faults.contains(finding.id)) finding.severity = Severity::warning;
    }
    result.sort_findings();
    // `record` cannot lower a verdict.
    result.verdict = std::ranges::any_of(result.findings, is_error) ? Verdict::fail : Verdict::inconclusive;
    for (CheckResult& check : result.checks) check.verdict = std::min(check.verdict, result.verdict);
  }

  const plan::Request& request_;
  const PreflightOptions& options_;
  LinkCheck links_;
  double tool_seconds_;
  std::optional<double> starting_;  // the node's uptime, if it is still starting
  Document document_;
  std::vector<Finding> doubts_;  // each rules out a pass, without showing a fault
};

}  // namespace

Document preflight(const Session& session, const plan::Request& asked, const MakeJudge& make_judge,
                   const PreflightOptions& options) {
  const plan::Request request = options.judges_node ? without_expected_nccl(asked) : asked;
  plan::require_matching_engine(request);
  if (options.judges_node) show_all_gpus(*request.choices.gpu_vendors);
  Preflight checks(request, options, session.timeout_seconds);
  const auto adjust = [&](Survey& survey) { checks.adjust(survey); };
  if (options.root) {
    cluster::SurveyOutcome surveyed =
        survey_local(options.root, request.registry, request.choices, true, session.timeout_seconds, adjust);
    Result result;
    checks.check(surveyed, result);
    return checks.finish(std::move(result));
  }
  return checks.finish(with_agents(session, request, [&](const plan::Request&, RunContext& context, Result& result) {
    if (context.fleet.size() != 1) refuse_option("stage", "preflight checks one node");
    result.staged = context.staged;
    context.thorough = true;
    context.adjust_survey = adjust;
    checks.check(context.surveyed.emplace(survey_nodes(request, context)), result);
    checks.send_traffic(make_judge, context, result);
  }));
}

}  // namespace fabricgate::workflow
