#include "judge/logs/assembly.hpp"

#include <cmath>
#include <filesystem>

#include "judge/logs/other_jobs.hpp"
#include "judge/logs/summary.hpp"

namespace fabricgate::judge {
namespace {

using ProcessName = std::pair<std::string, std::uint64_t>;

// A run that is being assembled, with the processes that have been assigned to it so far.
struct Draft {
  Run run;
  const Section* section = nullptr;  // the section that holds the run's table
  std::vector<const ProcessLog*> processes;
};

// Interleaved output can glue the end of one line onto the next line's host name, which then looks like an extra
// process with very few lines. Give such a process the host name of the real process that has the same id.
void repair_host_names(Section& section) {
  std::multimap<std::uint64_t, const ProcessLog*> real;
  for (const ProcessLog& process : section.processes) {
    if (!is_fragment(process) && !process.host.empty()) real.emplace(process.id, &process);
  }
  for (ProcessLog& process : section.processes) {
    for (auto [other, end] = real.equal_range(process.id); is_fragment(process) && other != end; ++other) {
      if (!process.host.ends_with(other->second->host)) continue;
      process.host = other->second->host;
      if (process.provider.empty()) process.provider = other->second->provider;
      if (!process.connections.empty()) process.devices = other->second->devices;
      process.renumbered = other->second->renumbered;
      break;
    }
  }
}

std::size_t shared_prefix(const std::string& one, const std::string& other) {
  return static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
}

// Whether a process can be one of the table's ranks although the table does not list its host and id together, as in a
// log whose host names were edited. nccl-tests prints its heading (at line `heading`) before any rank starts NCCL, so a
// process that logged earlier belongs to another job.
bool may_belong(const ProcessLog& process, const Table& table, std::uint64_t heading,
                const std::set<std::uint64_t>& present) {
  if (process.host.empty()) return process.first_line > heading;
  std::vector<int> ranks = process.ranks();
  if (ranks.empty() && !process.connections.empty()) ranks.push_back(process.connections.front().rank);
  if (ranks.empty()) return process.first_line > heading || !table.completed;
  return std::ranges::all_of(ranks, [&](int rank) {
    const auto listed = table.ranks.find(rank);
    if (listed == table.ranks.end()) {
      const bool lists_all = !table.ranks.empty() && std::ssize(table.ranks) == table.ranks.rbegin()->first + 1 &&
                             process.world_size <= std::ssize(table.ranks);
      return !lists_all && (process.first_line > heading || !table.steps);
    }
    const RankLine& line = listed->second;
    return line.process == process.id || (short_name(line.host) == short_name(process.host) &&
                                          process.first_line > heading && !present.contains(line.process));
  });
}

class Assembly {
 public:
  void add_table(Section& section) {
    auto table = section.table.finish();
    if (!table) return;
    if (section.may_be_duplicate && is_duplicate(*table)) return;
    for (const auto& [rank, line] : table->ranks)
      listed_.emplace(ProcessName{short_name(line.host), line.process}, drafts_.size());
    draft_of_[&section] = drafts_.size();
    draft_of_source_[section.source] = drafts_.size();
    drafts_.push_back({{.source = section.source, .heading = section.heading, .table = std::move(table)}, &section});
  }

  // `run` saves each rank's log as rank-N.log beside its transcript. The transcript has the launcher's name for the
  // node, and the log has NCCL's, which can differ, as for a staged node.
  void rename_saved_rank(Section& section) const {
    const std::filesystem::path path(section.source);
    const std::string name = path.filename();
    int rank = 0;
    if (Scanner scan{name}; !scan.skip("rank-") || !scan.number(rank) || scan.rest != ".log") return;
    const auto draft = draft_of_source_.find(path.parent_path() / "transcript.log");
    if (draft == draft_of_source_.end()) return;
    const std::map<int, RankLine>& ranks = drafts_[draft->second].run.table->ranks;
    const auto listed = ranks.find(rank);
    for (ProcessLog& process : section.processes) {
      if (listed != ranks.end() && listed->second.process == process.id) process.host = listed->second.host;
    }
  }

  void add_processes(const Section& section) {
    const auto own = draft_of_.find(&section);
    Draft* home = own == draft_of_.end() ? nullptr : &drafts_[own->second];
    SectionParts parts{.section = section};
    std::vector<const ProcessLog*> unlisted;
    for (const ProcessLog& process : section.processes) {
      if (const auto draft = draft_that_lists(process, section)) {
        drafts_[*draft].processes.push_back(&process);
        parts.own.push_back(&process);
        if (home == nullptr) home = &drafts_[*draft];
      } else {
        unlisted.push_back(&process);
      }
    }
    if (home == nullptr && unlisted.empty() && !section.has_known_lines()) return;
    Draft& draft = home != nullptr ? *home : draft_for_unlisted(section);
    const Table* table = draft.run.table ? &*draft.run.table : nullptr;
    const std::uint64_t heading = draft.section == &section ? table->first_line : 0;
    std::set<std::uint64_t> present;
    for (const ProcessLog* process : unlisted.empty() ? unlisted : draft.processes) present.insert(process->id);
    for (const ProcessLog* process : unlisted) {
      if (table == nullptr || may_belong(*process, *table, heading, present)) {
        draft.processes.push_back(process);
        parts.own.push_back(process);
      } else {
        parts.foreign.push_back(process);
      }
    }
    parts.has_table = draft.section == &section;
    divide_section(parts, draft.run);
    draft.run.framework_hosts.insert(section.errors.host_of_rank.begin(), section.errors.host_of_rank.end());
    if (section.nccl_version) draft.run.evidence.nccl_version = section.nccl_version;
  }

  std::vector<Run> finish() {
    if (unlisted_) drafts_.push_back(std::move(*unlisted_));
    std::vector<Run> runs;
    for (Draft& draft : drafts_) {
      if (draft.section != nullptr) {
        draft.run.findings = draft.section->findings;
        draft.run.host_reports = draft.section->host_reports;
      }
      set_aside_namesakes(draft.processes, draft.run);
      summarize(draft.processes, draft.section != nullptr ? draft.section->links : decltype(Section::links)(),
                draft.run);
      runs.push_back(std::move(draft.run));
    }
    return runs;
  }

 private:
  // Whether an earlier table has the same first process and the same rows.
  bool is_duplicate(const Table& table) const {
    if (table.ranks.empty()) return false;
    const RankLine& first = table.ranks.begin()->second;
    const auto [begin, end] = listed_.equal_range({short_name(first.host), first.process});
    return std::any_of(begin, end, [&](const auto& entry) {
      const auto alike = [](const Row& one, const Row& other) {
        return one.bytes == other.bytes && one.wrong == other.wrong && std::abs(one.busbw_gbs - other.busbw_gbs) < 0.51;
      };
      return !table.rows.empty() && std::ranges::equal(drafts_[entry.second].run.table->rows, table.rows, alike);
    });
  }

  // Containers reuse process ids, so several tables may list the same process. Prefer the table in the same section,
  // and then the one whose file path is most similar.
  std::optional<std::size_t> draft_that_lists(const ProcessLog& process, const Section& section) const {
    const auto [first, last] = listed_.equal_range({short_name(process.host), process.id});
    const auto nearness = [&](const auto& entry) {
      const Draft& draft = drafts_[entry.second];
      return std::pair(draft.section == &section, shared_prefix(draft.run.source, section.source));
    };
    const auto nearest = std::ranges::max_element(first, last, {}, nearness);
    if (nearest == last) return std::nullopt;
    const bool elsewhere = draft_of_.contains(&section) && drafts_[nearest->second].run.source != section.source;
    return elsewhere ? std::nullopt : std::optional(nearest->second);
  }

  // Process logs that no table lists come from another job, so they form a separate run and prove nothing about the
  // others. Output from no NCCL process, such as a launcher's errors, joins the table if there is only one.
  Draft& draft_for_unlisted(const Section& section) {
    if (drafts_.size() == 1 && section.processes.empty()) return drafts_.front();
    if (!unlisted_) unlisted_ = Draft{{.source = section.source}};
    return *unlisted_;
  }

  std::vector<Draft> drafts_;
  std::optional<Draft> unlisted_;
  std::map<const Section*, std::size_t> draft_of_;
  std::map<std::string, std::size_t> draft_of_source_;
  std::multimap<ProcessName, std::size_t> listed_;
};

}  // namespace

std::vector<Run> assemble_runs(const std::vector<std::unique_ptr<Section>>& sections) {
  Assembly assembly;
  for (const bool duplicates : {false, true}) {
    for (const auto& section : sections) {
      if (section->may_be_duplicate != duplicates) continue;
      repair_host_names(*section);
      assembly.add_table(*section);
    }
  }
  for (const auto& section : sections) {
    assembly.rename_saved_rank(*section);
    assembly.add_processes(*section);
  }
  return assembly.finish();
}

}  // namespace fabricgate::judge
