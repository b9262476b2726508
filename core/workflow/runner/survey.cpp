#include "workflow/runner/survey.hpp"

#include <utility>

#include "cluster/launchers/local.hpp"
#include "config/site/site.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "judge/links/counter_rules.hpp"
#include "plan/gpu_vendors.hpp"
#include "plan/reference_facts.hpp"

namespace fabricgate::workflow {

namespace {

Survey survey_of(const config::Registry& registry, const config::Choices& choices, bool thorough) {
  Survey survey{.probes = registry.probes(thorough), .vendors = *choices.gpu_vendors};
  if (thorough)
    survey.links = {.counters = judge::CounterRules(choices.requirements->references.links, registry).patterns(true)};
  for (GpuVendor& vendor : survey.vendors.known)
    std::erase_if(vendor.probes.commands, [&](const NodeCommand& command) { return command.thorough && !thorough; });
  return survey;
}

// A capture that was made without the GPUs' plugin asked another vendor's libraries, which say nothing of these GPUs.
void drop_other_vendors_facts(const GpuVendors& vendors, NodeFacts& node) {
  if (!node.cuda || node.cuda->runtime == runtime_name(vendors.of(node).gpus.libraries)) return;
  node.cuda.reset();
  node.nccl.reset();
}

// Adds what only the core knows to the facts that an agent sent.
void complete_facts(const config::Registry& registry, const config::Choices& choices, NodeFacts& node) {
  plan::add_reference_facts(choices.requirements->references, node);
  plan::add_unknown_gpus(registry, node);
  drop_other_vendors_facts(*choices.gpu_vendors, node);
  plan::name_gpus(choices.gpu_vendors->of(node).gpus, node);
}

// A script is run only if its fabric can be chosen.
void ask_for_scripts(const config::Registry& registry, const config::Choices& choices, Survey& survey) {
  for (const config::Plugin& plugin : registry.plugins) {
    const Description& fabric = plugin.description();
    const auto may_use_it = [&](const Check& check) {
      const config::Plugin* chosen = choices.for_check(check).plugin;
      return check.fabric_class == fabric.class_ && (chosen == nullptr || chosen == &plugin);
    };
    if (!fabric.env_scripts.empty() && std::ranges::any_of(all_checks(), may_use_it))
      survey.scripts[fabric.name] = fabric.env_scripts;
  }
}

}  // namespace

cluster::SurveyOutcome survey_nodes(const plan::Request& request, RunContext& context, std::optional<double> seconds) {
  context.progress("gathering facts from " + counted(context.fleet.size(), "node"));
  // A baseline's nodes include settings, such as PFC, that only the slow commands read.
  const bool thorough = context.thorough || (request.baseline && !request.baseline->nodes.empty());
  const GpuVendors& vendors = *request.choices.gpu_vendors;
  Survey survey = survey_of(request.registry, request.choices, thorough);
  survey.gpus = request.engine != Engine::host;
  if (survey.gpus) ask_for_scripts(request.registry, request.choices, survey);
  const std::string conf = value_of(request.settings.env, "NCCL_CONF_FILE");
  if (!conf.empty()) survey.probes.files.push_back(conf);
  if (context.adjust_survey) context.adjust_survey(survey);
  cluster::SurveyOutcome surveyed;
  // Messages are lost when the relay moves to another node.
  do {
    surveyed = cluster::survey_fleet(context.fleet, survey,
                                     seconds ? std::min(context.deadline, from_now(*seconds)) : context.deadline);
  } while (!context.fleet.confirm_relay(context.deadline).empty());
  for (NodeFacts& node : surveyed.nodes) {
    complete_facts(request.registry, request.choices, node);
    const GpuSupport& gpus = vendors.of(node).gpus;
    if (context.gpu_remedies.empty()) context.gpu_remedies = gpus.remedies;
    if (context.instance_types.contains(node.host)) node.instance_type = context.instance_types.at(node.host);
    // A staged node's ranks inherit this process's environment, which the captured files do not show.
    if (context.staged && node.captured) config::add_own_site(gpus, node);
    if (node.files.contains(conf)) config::use_nccl_conf(conf, node.files.at(conf).content, gpus, node);
  }
  if (context.confirm_devices) context.confirm_devices(surveyed.nodes);
  return surveyed;
}

const cluster::SurveyOutcome& survey_once(const plan::Request& request, RunContext& context) {
  if (context.surveyed) return *context.surveyed;
  if (std::ranges::count(context.launch_findings, Severity::error, &Finding::severity) != 0) {
    return context.surveyed.emplace(cluster::SurveyOutcome{.findings = std::exchange(context.launch_findings, {})});
  }
  return context.surveyed.emplace(survey_nodes(request, context));
}

cluster::SurveyOutcome survey_local(const std::optional<std::string>& root, const config::Registry& registry,
                                    const config::Choices& choices, bool thorough, double timeout_seconds,
                                    const AdjustSurvey& adjust) {
  Loop loop;
  cluster::Fleet fleet(loop);
  std::vector<cluster::StagedNode> staged;
  if (root) staged.push_back({"", *root});
  cluster::launch_local(fleet, staged);
  Survey survey = survey_of(registry, choices, thorough);
  if (thorough) ask_for_scripts(registry, choices, survey);
  if (adjust) adjust(survey);
  cluster::SurveyOutcome surveyed = cluster::survey_fleet(fleet, survey, from_now(timeout_seconds));
  for (NodeFacts& node : surveyed.nodes) complete_facts(registry, choices, node);
  return surveyed;
}

}  // namespace fabricgate::workflow
