#include "workflow/localize/localize.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/retest.hpp"
#include "workflow/localize/setup.hpp"
#include "workflow/localize/steps.hpp"
#include "workflow/run/node_changes.hpp"

namespace fabricgate::workflow {
namespace {

SearchSteps steps_for(const Journal& journal, const SearchOptions& options) {
  const auto announce = [&](const search::Round& round, const std::string& left) {
    options.announce(fmt::format("round {}: {}; {}", journal.rounds + journal.further_rounds + journal.soak_rounds + 1,
                                 counted(round.size(), "group"), left));
  };
  return {.earlier_paths = options.input.earlier ? paths_to_retest(*options.input.earlier) : std::vector<FailingPath>(),
          .soak_seconds = options.soak_seconds,
          .before_round = announce,
          .after_round = [&] { options.save(conclude_search(journal, options.input)); }};
}

}  // namespace

Conclusion localize(const plan::Request& request, const judge::Judge& judge, RunContext& context,
                    const SearchOptions& options) {
  Journal journal{.staged = context.staged};
  const bool launched = std::ranges::none_of(context.launch_findings, is_error);
  Runner runner(request, judge, context);
  journal.node_group =
      form_node_group(runner, launched ? gather_subjects(request, context, options.only) : std::vector<Subject>());
  if (request.baseline) {
    std::vector<NodeFacts> nodes;
    std::ranges::transform(journal.node_group.subjects, std::back_inserter(nodes), &Subject::facts);
    std::ranges::move(find_node_changes(request, nodes), std::back_inserter(journal.node_group.findings));
  }
  set_up_testbed(options.by_domain ? layout_of_domains(request, journal.node_group) : options.layout, journal);
  journal.cut_short = find_interruption(context);
  refuse_unknown_nics(journal.node_group);
  const auto runs_nowhere = [](const Finding& finding) { return finding.id == "gpu.absent"_id; };
  if (journal.node_group.selection.plugin != nullptr &&
      std::ranges::none_of(journal.node_group.findings, runs_nowhere)) {
    RoundRunner rounds(journal, runner, options.round_seconds);
    run_search(journal, rounds, steps_for(journal, options));
  }
  return conclude_search(journal, options.input);
}

Conclusion preview(const plan::Request& request, const std::vector<std::string>& nodes, const SearchOptions& options) {
  Journal journal{.node_group = {.check = &check_to_localize(request, plan::expects_gpus(request))}};
  for (const std::string& name : nodes) {
    if (options.only.empty() || options.only.contains(name))
      journal.node_group.subjects.push_back({.facts = {.host = name}});
  }
  set_up_testbed(options.layout, journal);
  Conclusion plan{.localization = {.dry_run = true}};
  if (options.soak_seconds) plan.localization.soak = {.seconds = *options.soak_seconds};
  plan.result.add(journal.node_group.findings);
  if (options.layout) plan.localization.topology = journal.layout;
  for (const search::Trial& trial : search::plan_node_round(journal.testbed, {}))
    plan.localization.trials.push_back({1, trial.purpose, names_in(journal.testbed, trial.nodes)});
  for (const search::NodeInfo& member : journal.testbed.nodes) plan.localization.undecided.push_back(member.name);
  return plan;
}

}  // namespace fabricgate::workflow
