#include "judge/judge.hpp"

#include "judge/measurement.hpp"
#include "judge/transport.hpp"

namespace fabricgate {
namespace {

std::optional<std::string> library_of(const Run& run) {
  if (!run.heading.library.empty()) return run.heading.library;
  if (!run.evidence.nccl_version) return std::nullopt;
  const int code = *run.evidence.nccl_version;
  return "NCCL " + std::to_string(code / 10000) + "." + std::to_string(code / 100 % 100) + "." +
         std::to_string(code % 100);
}

}  // namespace

PatternSet watched_patterns(const Registry& registry) {
  PatternSet patterns;
  for (const Plugin& plugin : registry.plugins) {
    for (const std::string& banner : plugin.description().expected_banners) patterns.add(banner);
    for (const std::string& banner : plugin.description().forbidden_banners) patterns.add(banner);
  }
  return patterns;
}

Judgement judge(const Run& run, const Claim& claim, const Registry& registry) {
  Judgement judgement{.check = {.name = claim.check->name,
                                .engine = run.heading.engine,
                                .library = library_of(run),
                                .source = run.source,
                                .staged = run.heading.staged,
                                .ranks = run.evidence.ranks,
                                .hosts = run.evidence.hosts},
                      .findings = run.findings};
  if (claim.fabric != nullptr) judgement.check.fabric = claim.fabric->name();
  const bool broke = !run.findings.empty();
  const std::optional<Row> gated = judge_table(run, broke, judgement);
  judge_transport(run, claim, registry, broke, judgement);
  judge_speed(gated, claim, judgement);
  return judgement;
}

}  // namespace fabricgate
