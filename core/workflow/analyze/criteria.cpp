#include "workflow/analyze/criteria.hpp"

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/collective.hpp"
#include "judge/logs/device_list.hpp"
#include "judge/verdict/proof.hpp"
#include "plan/floor.hpp"
#include "workflow/analyze/logged_floor.hpp"

namespace fabricgate::workflow {
namespace {

using Proves = Check::Proves;

// The fabric that the run seems to have used. If it used a real fabric and a fallback, this returns the real one, and
// the judge then fails the run for the fallback.
const config::Plugin* apparent_fabric(const judge::TransportEvidence& evidence, const std::string& fabric_class = {}) {
  const config::Plugin* apparent = nullptr;
  for (const config::Plugin* plugin : evidence.carriers()) {
    if (!fabric_class.empty() && plugin->description().class_ != fabric_class) continue;
    if (apparent == nullptr || apparent->description().fallback) apparent = plugin;
  }
  return apparent;
}

const config::Plugin* only_plugin_of(const std::string& fabric_class, const config::Registry& registry) {
  const auto is_of_class = [&](const config::Plugin& plugin) { return plugin.description().class_ == fabric_class; };
  return std::ranges::count_if(registry.plugins, is_of_class) == 1
             ? &*std::ranges::find_if(registry.plugins, is_of_class)
             : nullptr;
}

const Check& usual_check(const config::Plugin* fabric, Engine engine) {
  const Check* own = fabric != nullptr ? check_for(fabric->description().class_, engine) : nullptr;
  if (own != nullptr) return *own;
  return engine == Engine::nccl ? default_nccl_check() : *check_for(default_nccl_check().fabric_class, engine);
}

// The requested check of `collective` that fits this run best. Null if none fits.
const Check* best_check(const judge::Run& run, std::optional<Collective> collective, const plan::Request& request,
                        const judge::TransportEvidence& evidence) {
  const config::Plugin* chosen = request.choices.overall().plugin;
  // How well a check fits the run, ordered from worst to best.
  enum class Fit { none, no_fabric_named, named_fabric_has_its_class, accepts_any_fabric, partly_used, used };
  const auto fit = [&](const Check* check) {
    if (check->engine != run.heading.engine || check->collective != collective.value_or(check->collective))
      return Fit::none;
    if (check->proves == Proves::no_fallback) return Fit::accepts_any_fabric;
    if (apparent_fabric(evidence, check->fabric_class) != nullptr)
      return check->proves == Proves::domain && evidence.observed() == "mixed" ? Fit::partly_used : Fit::used;
    if (chosen == nullptr) return Fit::no_fabric_named;
    return chosen->description().class_ == check->fabric_class ? Fit::named_fabric_has_its_class : Fit::none;
  };
  const auto best = std::ranges::max_element(request.checks, {}, fit);
  return best == request.checks.end() || fit(*best) == Fit::none ? nullptr : *best;
}

// The requested check that says which fabric the run must prove. If its collective has none, the all-reduce checks do,
// so that a recipe's fabrics hold for every run in the input.
const Check* asked_check(const judge::Run& run, const plan::Request& request,
                         const judge::TransportEvidence& evidence) {
  const Check* own = best_check(run, judge::collective_of(run), request, evidence);
  return own != nullptr ? own : best_check(run, Collective::all_reduce, request, evidence);
}

// The check like `model` that has the run's own collective.
const Check& check_of_run(const judge::Run& run, const Check& model) {
  const Collective collective = judge::collective_of(run).value_or(model.collective);
  const Check* own = with_collective(model, collective);
  return own != nullptr ? *own : default_nccl_check(collective);
}

// A fabric that the user named applies to every run, unless the run belongs to a requested check of another class.
Choice choice_for(const Check& check, bool asked, const plan::Request& request) {
  const Choice overall = request.choices.overall();
  const bool binds = overall.plugin != nullptr && (!asked || check.proves == Proves::no_fallback);
  return binds && overall.plugin->description().class_ != check.fabric_class ? overall
                                                                             : request.choices.for_check(check);
}

std::optional<judge::BaselineMatch> baseline_for(const judge::Run& run, const plan::Request& request,
                                                 const judge::Criteria& criteria, const std::string& observed) {
  if (!request.baseline || !run.table || run.table->rows.empty()) return std::nullopt;
  const std::string& collective = run.table->collective;
  RunShape shape{.engine = run.heading.engine,
                 .collective = collective.empty() ? std::nullopt : std::optional(collective),
                 .fabric = criteria.named ? criteria.fabric->name() : observed,
                 .ranks = run.evidence.ranks,
                 .hosts = run.hosts,
                 .staged = run.heading.staged,
                 .cross_rail = run.heading.cross_rail};
  if (shape.fabric == "unknown") shape.fabric = request.baseline->checks.front().shape.fabric;
  return judge::match_baseline(*request.baseline, criteria.check->name, shape);
}

// Reports where the run's settings differ from the recipe's. A recipe's floor is valid only with the recipe's settings,
// and a saved run may have used others.
void compare_with_recipe(const judge::Run& run, const config::Recipe& recipe, Judgement& judgement) {
  const CheckResult& check = judgement.check;
  if (!check.completed || !check.bytes) return;
  const auto differs = [&](const std::string& what) {
    return Finding{
        .id = "recipe.not-followed"_id, .severity = Severity::warning, .message = recipe.path + " asks for " + what};
  };
  if (recipe.max_bytes && *check.bytes <= *recipe.max_bytes / 2 && !run.table->reduced_bytes) {
    judgement.doubt(differs("sizes up to " + format_size(*recipe.max_bytes) + ", and the run ends at " +
                            format_size(*check.bytes)));
  }
  std::set<std::string> unnamed;
  for (const auto& [host, devices] : run.devices_of_host) unnamed.insert(devices.begin(), devices.end());
  for (const std::string& nic : recipe.nics) unnamed.erase(judge::rdma_device_name(nic.substr(0, nic.find(':'))));
  if (!recipe.nics.empty() && !unnamed.empty())
    judgement.doubt(differs("the NICs " + join(recipe.nics) + ", and the run used " + join(unnamed)));
  for (const auto& [name, value] : recipe.env) {
    const auto logged = run.settings.find(name);
    const auto chosen = run.algorithms.find(*check.bytes);
    std::string seen = logged == run.settings.end() ? "" : logged->second;
    if (seen.empty() && name == "NCCL_ALGO" && chosen != run.algorithms.end()) seen = chosen->second.front().name;
    std::erase(seen, name == "NCCL_ALGO" ? '_' : '\0');
    if (!seen.empty() && !has(split(lower(value), ","), lower(seen)) && lower(seen) != lower(value)) {
      judgement.doubt(differs(name + "=" + value + ", and the log shows " + seen));
    } else if (seen.empty() && name == "NCCL_ALGO") {
      judgement.findings.push_back(differs(name + "=" + value + ", and the log does not show the algorithm"));
    }
  }
}

}  // namespace

Judgement examine_log(const judge::Run& run, const plan::Request& request, const judge::Judge& judge,
                      bool prove_observed) {
  const judge::TransportEvidence evidence(run, std::nullopt, request.registry, nullptr);
  const std::string observed = evidence.observed();
  const Check* asked = asked_check(run, request, evidence);
  const config::Plugin* implied = prove_observed || request.baseline ? apparent_fabric(evidence) : nullptr;
  const config::Plugin* chosen = request.choices.overall().plugin;
  const Check& model =
      asked != nullptr ? *asked : usual_check(chosen != nullptr ? chosen : implied, run.heading.engine);
  const Check& check = check_of_run(run, model);
  const Choice choice = choice_for(model, asked != nullptr, request);
  judge::Criteria criteria{.check = &check,
                           .fabric = choice.plugin,
                           .named = choice.plugin != nullptr,
                           .parameters = request.choices.parameters};
  if (!criteria.named && (check.proves != Proves::no_fallback || implied != nullptr)) {
    criteria.fabric = apparent_fabric(evidence, check.fabric_class);
    if (criteria.fabric == nullptr) criteria.fabric = only_plugin_of(check.fabric_class, request.registry);
  }

  criteria.floors = plan::stated_floors(request.settings.min_busbw, request.recipe, check);
  criteria.floors.derived = derive_for_log(run, evidence, criteria, request, judge.references());
  const auto baseline = baseline_for(run, request, criteria, observed);

  Judgement judgement = judge.examine(run, criteria, baseline);
  if (criteria.fabric != nullptr) judgement.check.selected_by = criteria.named ? choice.origin : "the log";
  if (asked == &check) compare_with_recipe(run, request.recipe, judgement);
  if (asked != nullptr && !judge::collective_of(run) && judgement.check.completed) {
    judgement.doubt({.id = "run.unknown-collective"_id,
                     .message = "the table does not name its collective, and " + check.name + " accepts only " +
                                std::string(traits_of(check.collective).words)});
  }
  if (baseline && observed == "unknown" && !judgement.lacks_evidence) {
    judgement.doubt({.id = "transport.unproven"_id,
                     .message = "the log does not show that the run used " + baseline->entry.shape.fabric +
                                ", as the baseline did"});
  }
  return judgement;
}

std::vector<Judgement> examine_other_jobs(const judge::Run& run, const Judgement& own, const plan::Request& request,
                                          const judge::Judge& judge) {
  // A launcher's errors beside a run that broke are most likely about that run, which already lists them.
  const bool broke = own.has_error() && !(run.table && run.table->succeeded());
  std::vector<Judgement> jobs;
  for (const judge::Run& other : run.other_jobs) {
    Judgement judgement = examine_log(other, request, judge, false);
    // Lines that show neither a rank nor a failure are not a job.
    if (other.logged_ranks.empty() && (!judgement.has_error() || broke)) continue;
    std::erase_if(judgement.findings, [](const Finding& finding) { return finding.id == "transport.not-shown"_id; });
    judgement.findings.push_back(
        {.id = "evidence.other-job"_id,
         .severity = Severity::info,
         .message = other.source + " has output from outside the benchmark's run, which is judged as a job of its own",
         .remedy = "If that job does not matter, leave its lines out of the input."});
    jobs.push_back(std::move(judgement));
  }
  return jobs;
}

}  // namespace fabricgate::workflow
