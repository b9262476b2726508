#include "workflow/runner/log_collector.hpp"

#include "cluster/fleet/transcript.hpp"
#include "workflow/runner/job_nodes.hpp"

namespace fabricgate::workflow {
namespace {

judge::Criteria criteria_of(const TrialRun& trial) {
  const TrialSetup& setup = *trial.setup;
  Floors floors = trial.planned.floors;
  // The judge adds the baseline's floors itself, once it has matched the run's shape.
  floors.baseline.clear();
  // To turn off the speed check, state a floor of zero, which any speed meets.
  if (!setup.judges_speed) floors = {.stated = Floor(), .derived = floors.derived};
  return {.check = &setup.check,
          .fabric = setup.selection.plugin,
          .named = setup.fabric_required,
          .floors = floors,
          .live = true,
          .through_nics = trial.planned.through_nics,
          .parameters = setup.selection.choice.parameters};
}

std::map<std::string, std::vector<Nic>> connected_nics_in(const judge::Run& run) {
  std::map<std::string, std::vector<Nic>> connected;
  for (const auto& [host, devices] : run.devices_of_host) {
    const auto log = run.host_logs.find(host);
    std::vector<Nic>& nics = connected[host];
    for (const std::string& device : devices) {
      const std::size_t before = nics.size();
      for (std::size_t index = 0; log != run.host_logs.end() && index < log->second.ports.size(); ++index) {
        const judge::ListedPort& port = log->second.ports[index];
        if (port.device == device) nics.push_back({.name = device, .port = port.number});
      }
      if (nics.size() == before) nics.push_back({.name = device, .port = 0});
    }
  }
  return connected;
}

}  // namespace

LogCollector::LogCollector(TrialRun& trial, const Job& job, std::optional<judge::BaselineMatch> baseline,
                           const cluster::Fleet& fleet, const judge::Judge& judge, Archive& archive)
    : trial_(trial),
      job_(job),
      baseline_(std::move(baseline)),
      criteria_(criteria_of(trial)),
      judge_(judge),
      archive_(archive),
      reader_(judge.watched()) {
  for (const Job::Rank& rank : job.ranks) {
    const RankSpec& spec = rank.launch.spec;
    reader_.add_source(archive.cite(log_of(spec.rank)), fleet.name(rank.node));
    const std::vector<std::string> nics = spec.engine == Engine::nccl ? rank.nics : names_of(spec.nics);
    if (!nics.empty()) criteria_.nics[fleet.name(rank.node)] = nics;
  }
}

std::string LogCollector::log_of(int rank) const {
  return trial_.folder + "/rank-" + std::to_string(rank) + ".log";
}

cluster::JobListener LogCollector::listener() {
  return {.on_log = [this](int rank, std::string_view lines) {
    reader_.read_text(static_cast<std::size_t>(rank), lines);
    archive_.append(log_of(rank), lines);
  }};
}

Judgement LogCollector::finish(const cluster::JobRecord* record) {
  const std::string text = cluster::transcript(job_, *record);
  const std::string name = trial_.folder + "/transcript.log";
  archive_.append(name, text);
  reader_.read_text(reader_.add_source(archive_.cite(name)), text);
  const std::vector<judge::Run> runs = reader_.finish();
  const TrialSetup& setup = *trial_.setup;
  const judge::Run& run = *std::ranges::find(runs, archive_.cite(name), &judge::Run::source);
  trial_.connected_nics = connected_nics_in(run);
  Judgement judgement =
      judge_.examine(run, criteria_, baseline_, setup.hardware ? *setup.hardware : hardware_of(trial_));
  describe_nodes(trial_, judgement.check);
  return judgement;
}

}  // namespace fabricgate::workflow
