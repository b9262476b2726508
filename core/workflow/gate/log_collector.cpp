#include "workflow/gate/log_collector.hpp"

#include "cluster/fleet/transcript.hpp"
#include "workflow/gate/job_nodes.hpp"

namespace fabricgate::workflow {

LogCollector::LogCollector(const Job& job, const cluster::Fleet& fleet, judge::Criteria criteria,
                           const judge::Judge& judge, Archive& archive, std::string folder)
    : job_(job),
      criteria_(std::move(criteria)),
      judge_(judge),
      archive_(archive),
      folder_(std::move(folder)),
      reader_(judge.watched()) {
  for (const Job::Rank& rank : job.ranks) {
    const RankSpec& spec = rank.launch.spec;
    reader_.add_source(archive.cite(log_of(spec.rank)), fleet.name(rank.node));
    const std::vector<std::string> nics = spec.engine == Engine::nccl ? rank.nics : names_of(spec.nics);
    if (!nics.empty()) criteria_.nics[fleet.name(rank.node)] = nics;
  }
}

std::string LogCollector::log_of(int rank) const {
  return folder_ + "/rank-" + std::to_string(rank) + ".log";
}

cluster::JobListener LogCollector::listener() {
  return {.on_log = [this](int rank, std::string_view lines) {
    reader_.read_text(static_cast<std::size_t>(rank), lines);
    archive_.append(log_of(rank), lines);
  }};
}

Judgement LogCollector::finish(const cluster::JobRecord& record, const BaselineCheck* baseline,
                               const std::map<std::string, std::string>& hardware) {
  const std::string text = cluster::transcript(job_, record);
  const std::string name = folder_ + "/transcript.log";
  archive_.append(name, text);
  reader_.read_text(reader_.add_source(archive_.cite(name)), text);
  const std::vector<judge::Run> runs = reader_.finish();
  return judge_.examine(*std::ranges::find(runs, archive_.cite(name), &judge::Run::source), criteria_, baseline,
                        hardware);
}

bool lost_a_rank(const cluster::JobRecord& record) {
  return std::ranges::any_of(record.ranks, [](const cluster::RankRecord& rank) {
    return !rank.loss.empty() || (!rank.done && rank.ended_by_itself);
  });
}

}  // namespace fabricgate::workflow
