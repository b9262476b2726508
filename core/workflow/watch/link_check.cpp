#include "workflow/watch/link_check.hpp"

#include "base/error.hpp"
#include "workflow/watch/state_file.hpp"

namespace fabricgate::workflow {
namespace {

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace

void keep_errors_pending(const StateOptions& options) try {
  if (!options.file) return;
  const StateFile file(*options.file, options.lock_seconds);
  std::vector<Finding> ignored;
  std::optional<LinkState> state = file.read(ignored);
  if (!state) return;
  for (PastFinding& past : state->past) past.pending = past.finding.severity == Severity::error;
  file.write(*state);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the reading has already reported such a file
}

LinkCheck::LinkCheck(const plan::Request& request, StateOptions options)
    : request_(request),
      options_(std::move(options)),
      rules_(request.choices.requirements->references.links, request.registry),
      began_(unix_seconds()) {}

LinkQuery LinkCheck::query() const {
  return {.counters = rules_.patterns(false), .cables = true, .kernel_log = true};
}

LinkOutcome LinkCheck::judge(const cluster::SurveyOutcome& surveyed, const Selection* network,
                             std::vector<Finding>& findings) const {
  const NodeFacts& node = surveyed.nodes.front();
  LinkOutcome outcome;
  std::optional<StateFile> file;
  std::optional<LinkState> earlier;
  const auto use_file = [&](const auto& action) {
    try {
      action();
    } catch (const Error& error) {
      outcome.state_failure = {.id = error.id(), .message = error.what(), .remedy = error.remedy()};
      file.reset();
    }
  };
  if (options_.file) use_file([&] { earlier = file.emplace(*options_.file, options_.lock_seconds).read(findings); });
  // The time is taken under the lock, so that no saved reading can seem to lie in the future.
  const judge::LinkReading reading{.node = node,
                                   .facts = surveyed.links_of(node),
                                   .nics = network != nullptr ? network->on_nodes.front().nics : std::vector<Nic>(),
                                   .nics_are_named = !request_.settings.nics.empty(),
                                   .began = began_,
                                   .ended = unix_seconds(),
                                   .hold_seconds = options_.hold_seconds};
  judge::LinkJudgement judgement = judge::judge_link_health(reading, earlier, rules_, findings);
  if (file && judgement.state) use_file([&] { file->write(*judgement.state); });
  outcome.health = std::move(judgement.health);
  if (network != nullptr) outcome.health.fabric = network->plugin->name();
  return outcome;
}

}  // namespace fabricgate::workflow
