#include "judge/judge.hpp"

#include "base/finding_id.hpp"
#include "config/findings/catalogue.hpp"
#include "judge/host/host.hpp"
#include "judge/verdict/through_nics.hpp"

namespace fabricgate::judge {

Judge::Judge(const config::Registry& registry, References references, const std::string& data_folder)
    : registry_(registry),
      references_(std::move(references)),
      catalogue_(read_catalogue(data_folder + "/diagnoses.yaml", registry)),
      watched_(watched_patterns(registry)) {
  watch(catalogue_, watched_);
}

bool Judge::is_cause(const Finding& finding) const {
  if (finding.severity != Severity::error || finding.id == "job.time-limit"_id) return false;
  if (finding.id == "process.exception"_id || finding.id == "nccl.unrecognised-warning"_id) return true;
  const Catalogue::Entry* entry = catalogue_.find(finding.id);
  return entry != nullptr ? entry->diagnosis.role != Role::consequence : finding.node.has_value();
}

Judgement Judge::examine(const Run& run, Criteria criteria, const std::optional<BaselineMatch>& baseline,
                         const std::map<std::string, std::string>& setup) const {
  if (run.table && !run.table->ranks.empty()) {
    const GpuReference* gpu = references_.find_gpu(run.table->ranks.begin()->second.device_name);
    if (gpu != nullptr) criteria.floors.derived.nvlink_gbs = gpu->nvlink_gbs;
  }
  // A small buffer cannot explain a run so slow that it had no time for the larger ones.
  if (run.table && run.table->out_of_time) criteria.floors.derived.from_bytes = 0;
  if (baseline) add_baseline_floors(baseline->entry, criteria.floors);
  Judgement judgement = judge_run(run, criteria, registry_);
  judgement.check.setup.insert(setup.begin(), setup.end());
  diagnose(run, catalogue_, judgement);
  if (criteria.through_nics) judge_through_nics(run, judgement);
  if (baseline) compare_with_baseline(*baseline, judgement);
  judge_paths(run, judge_effort(run, judgement), judgement);
  config::replace_remedies(gpus_of(run, registry_).remedies, judgement.findings);
  return judgement;
}

}  // namespace fabricgate::judge
