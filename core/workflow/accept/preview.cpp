#include "workflow/accept/preview.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/setup.hpp"

namespace fabricgate::workflow::accept {

Document preview_stages(const plan::Request& request, const std::vector<std::string>& nodes, std::size_t count,
                        const Options& options, Ledger ledger) {
  constexpr int usual_gpus = 8;
  const Expectation& expect = request.choices.requirements->stated;
  const Engine engine = request.engine.value_or(plan::expects_gpus(request) ? Engine::nccl : Engine::host);
  const bool on_gpus = engine == Engine::nccl;
  const bool has_seen_nodes = options.earlier && !options.earlier->acceptance().inventory.empty();
  const NodeInventory seen =
      has_seen_nodes ? options.earlier->acceptance().inventory.front() : NodeInventory{.gpus = usual_gpus};
  const int gpus = request.settings.ranks_per_node.value_or(expect.gpus ? expect.gpus->value : seen.gpus);
  const std::size_t usual_nics = has_seen_nodes ? seen.nics.size() : on_gpus ? gpus : 1;
  const std::size_t nics = expect.nics ? expect.nics->value : usual_nics;

  Journal journal{.node_group = {.check = check_for(default_nccl_check().fabric_class, engine)}};
  for (std::size_t node = 0; node < count; ++node)
    journal.node_group.subjects.push_back({.facts = {.host = nodes.empty() ? "" : nodes[node]}});
  set_up_testbed(nodes.empty() ? std::nullopt : options.layout, journal);
  journal.testbed.rails = request.settings.nics.empty() ? nics : request.settings.nics.size();
  if (on_gpus || request.settings.min_busbw) journal.testbed.floor_gbs = 1;
  Plan plan = plan_stages(
      {.testbed = journal.testbed,
       .layout = journal.layout,
       .engine = engine,
       .ranks_per_node = gpus,
       .largest_clique = options.needs_cliques || has(request.recipe.accept.stages, Stage::cliques) ? count : 0},
      request.recipe.accept, options.soak_seconds);
  for (LeftOut& skipped : plan.skipped) {
    if (on_gpus && skipped.name == name_of(Stage::cliques) && request.recipe.accept.stages.empty())
      skipped.reason = "it runs only if the nodes turn out to share an NVLink clique";
  }
  ledger.adopt(plan);

  Acceptance& acceptance = ledger.acceptance();
  Document document{.localization = Localization{.dry_run = true, .undecided = nodes},
                    .acceptance = Acceptance{.cluster = acceptance.cluster,
                                             .dry_run = true,
                                             .criteria = acceptance.criteria,
                                             .skipped = acceptance.skipped}};
  for (const StageResult& stage : acceptance.stages) {
    if (stage.finished) document.acceptance->skipped.push_back({stage.name, "it finished before the interruption"});
    if (!stage.finished)
      document.acceptance->stages.push_back({.name = stage.name,
                                             .tests = stage.tests,
                                             .expected_rounds = stage.expected_rounds,
                                             .expected_seconds = stage.expected_seconds});
  }
  for (const std::string& node : nodes) document.acceptance->nodes.push_back({.name = node});
  document.result.add(journal.node_group.findings);
  for (const PlannedStage& planned : plan.stages) {
    const bool lacks_nodes = count < 2 && planned.stage > Stage::loopback;
    if (planned.obstacle.empty() && !lacks_nodes) continue;
    document.result.add({{.id = "accept.not-run"_id,
                          .severity = Severity::warning,
                          .message = "the stage " + planned.result.name + " will not run, because " +
                                     (lacks_nodes ? "it needs two nodes" : planned.obstacle)}});
  }
  document.result.add(
      {{.id = "accept.unfinished"_id,
        .severity = Severity::info,
        .message = fmt::format(
            "this is only the plan, for {} with {} and {} each; the times are estimates for a healthy cluster",
            counted(count, "node"), on_gpus ? counted(gpus, "GPU") : "no GPU", counted(journal.testbed.rails, "NIC")),
        .remedy =
            "If the nodes differ from that, give --engine, or `expect` in a recipe. Then run it without --dry-run."}});
  return document;
}

}  // namespace fabricgate::workflow::accept
