#include "judge/verdict/run_verdict.hpp"

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/secrets.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/process_log.hpp"
#include "judge/verdict/distance.hpp"
#include "judge/verdict/measurement.hpp"
#include "judge/verdict/transport.hpp"

namespace fabricgate::judge {
namespace {

std::optional<std::string> library_of(const Run& run, const GpuSupport& gpus) {
  if (!run.heading.library.empty()) return run.heading.library;
  if (!run.evidence.nccl_version) return std::nullopt;
  return gpus.libraries.collectives + " " + version_text(*run.evidence.nccl_version);
}

std::map<std::string, std::string> setup_of(const Run& run, const std::optional<std::string>& library) {
  std::map<std::string, std::string> setup = run.settings;
  // Leave out settings that differ in every run, that affect only logging, or that may be secret.
  std::erase_if(setup, [](const auto& entry) {
    return entry.first.starts_with("NCCL_DEBUG") || entry.first == "NCCL_HOSTID" || entry.first == "NCCL_COMM_ID" ||
           names_a_secret(entry.first + "=" + entry.second);
  });
  if (library) setup["library"] = *library;
  if (const auto code = run.driver_version)
    setup["CUDA driver"] = std::to_string(*code / 1000) + "." + std::to_string(*code % 1000 / 10);
  for (const ReportNote& note : run.host_reports) {
    if (note.report.effort) setup["lanes"] = std::to_string(note.report.effort->lanes);
  }
  std::set<std::string> models;
  if (run.table && run.heading.engine == Engine::nccl) {
    for (const auto& [rank, line] : run.table->ranks) models.insert(line.device_name);
  }
  models.erase("");
  if (!models.empty()) setup["GPU"] = join(models);
  return setup;
}

}  // namespace

PatternSet watched_patterns(const config::Registry& registry) {
  PatternSet patterns;
  for (const config::Plugin& plugin : registry.plugins) {
    for (const std::string& banner : plugin.description().expected_banners) patterns.add(banner);
    for (const std::string& banner : plugin.description().forbidden_banners) patterns.add(banner);
    for (const FabricFeature& feature : plugin.description().features) {
      for (const std::string& line : feature.lines) patterns.add(line);
    }
  }
  for (const config::Plugin& plugin : registry.gpu_plugins) {
    for (const std::string& banner : plugin.description().expected_banners) patterns.add(banner);
  }
  return patterns;
}

const GpuSupport& gpus_of(const Run& run, const config::Registry& registry) {
  for (const config::Plugin& plugin : registry.gpu_plugins) {
    const Description& own = plugin.description();
    const auto is_its_banner = [&](const PatternMatch& match) { return has(own.expected_banners, match.pattern); };
    if (std::ranges::any_of(run.pattern_matches, is_its_banner)) return *own.gpus;
  }
  return built_in_vendor().gpus;
}

Judgement judge_run(const Run& run, const Criteria& criteria, const config::Registry& registry) {
  Judgement judgement{.check = {.name = criteria.check->name,
                                .engine = run.heading.engine,
                                .library = library_of(run, gpus_of(run, registry)),
                                .source = run.source,
                                .staged = run.heading.staged,
                                .ranks = run.evidence.ranks,
                                .hosts = run.hosts,
                                .cross_rail = run.heading.cross_rail,
                                .benchmark = run.table || criteria.live},
                      .findings = run.findings};
  if (criteria.fabric != nullptr) judgement.check.fabric = criteria.fabric->name();
  judgement.check.setup = setup_of(run, judgement.check.library);
  // Use the rate that NCCL listed only for saved logs. If a live node's facts could not give the line rate, as for a VF
  // with several planes behind it, NCCL's figure is no more reliable.
  const std::optional<double>& line_rate = criteria.floors.derived.line_rate_gbs;
  judgement.check.line_rate_gbs = line_rate || criteria.live ? line_rate : run.listed_rate_gbs;
  if (!run.other_job_hosts.empty()) {
    judgement.findings.push_back({.id = "evidence.other-job"_id,
                                  .severity = Severity::warning,
                                  .message = "the input also has NCCL lines from " + fold_hosts(run.other_job_hosts) +
                                             " that belong to no rank of this run, so they prove nothing about it"});
  }
  const bool broke = !run.findings.empty();
  const std::optional<Row> gated = judge_table(run, broke, judgement);
  judge_transport(run, criteria, registry, broke, judgement);
  judge_distances(run, judgement);
  judge_speed(gated, criteria, judgement);
  judge_curve(run, judgement);
  if (gated) judge_bound(run, *gated, criteria, judgement);
  return judgement;
}

}  // namespace fabricgate::judge
