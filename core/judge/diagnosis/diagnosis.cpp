#include "judge/diagnosis/diagnosis.hpp"

#include <span>

#include "base/finding_id.hpp"
#include "fabricgate/text.hpp"
#include "judge/diagnosis/blame.hpp"
#include "judge/diagnosis/host_differences.hpp"
#include "judge/diagnosis/order.hpp"
#include "judge/diagnosis/wording.hpp"

namespace fabricgate::judge {
namespace {

// Findings that say that a run broke, but not why.
constexpr std::array<std::string_view, 3> vague_errors{"nccl.init"_id, "nccl.error"_id, "rank.peer-lost"_id};
// Findings for a stalled run. Hosts that chose different networks are one possible cause of a stall.
constexpr std::array<std::string_view, 2> stalls{"rank.hang"_id, "run.timeout"_id};
// Findings about missing evidence, which any run that broke will have.
constexpr std::array<std::string_view, 4> missing_evidence{"run.incomplete"_id, "evidence.no-table"_id,
                                                           "size.missing"_id, "transport.unproven"_id};

// Launchers retry, so an error in launching does not count if a run then started.
bool has_started(const Run& run) {
  return run.table || run.precedes_run || run.evidence.nccl_version || !run.host_of_rank.empty() ||
         !run.warnings.empty();
}

bool is_vague(const Finding& finding) {
  return has(vague_errors, finding.id);
}

// Whether the finding says that one host chose a different network from the others, and so cannot connect to them.
bool is_network_split(const Finding& finding) {
  return finding.node && (finding.id == "transport.fallback"_id || finding.id == "transport.plugin-unused"_id);
}

class Diagnoser {
 public:
  Diagnoser(const Run& run, const Catalogue& catalogue, Judgement& judgement)
      : run_(run), clues_(gather_clues(run, catalogue)), check_(judgement.check), findings_(judgement.findings) {}

  void report_failure() {
    const bool broke = has_broken();
    std::vector<const Clue*> chain = chain_of_errors(broke);
    failed_ = broke && !chain.empty();
    // Isolated rails explain every error of the links, and of the ranks that then lose their peers.
    if (const auto isolated = std::ranges::find(findings_, "rails.isolated"_id, &Finding::id);
        isolated != findings_.end())
      return fold(chain, *isolated);
    if (fold_under_unused_feature(chain)) return;
    const bool split = broke && std::ranges::any_of(findings_, is_network_split);
    if (split) fold_under_network_split(chain);
    const bool has_cause = !chain.empty() && chain.front()->role() != Role::consequence;
    if (has_cause) {
      report_cause(chain, broke);
    } else if (broke && !chain.empty()) {
      report_consequences(chain);
    }
    if (has_cause || split || !broke || has_completed()) return;
    const auto warning = std::ranges::find_if(
        clues_.unknown, [&](const Clue& clue) { return !clue.lines.front().is_exception && !has(chain, &clue); });
    if (warning != clues_.unknown.end()) findings_.push_back(finding_of(*warning, Severity::warning));
  }

  // `run` compares its nodes before it starts, so this is only for other jobs.
  void report_hosts() {
    const bool unfinished = run_.table ? !run_.table->completed : run_.evidence.ranks && run_.logged_ranks.empty();
    if (!run_.findings.empty() || !(failed_ || unfinished)) return;
    std::vector<Finding> found = find_host_differences(run_);
    // A cause that is not about connections leaves no room for an odd choice of network.
    if (may_be_the_network_) std::ranges::move(find_odd_choices(run_), std::back_inserter(found));
    std::set<std::string> ids;
    std::erase_if(found, [&](const Finding& finding) {
      if (finding.id == "hosts.nic-count"_id) return has_finding("nic.not-opened"_id);
      return finding.id == "hosts.link-layer"_id && !ids.insert(finding.id).second;
    });
    const auto lead = std::ranges::min_element(findings_, {}, &Finding::severity);
    if (may_be_the_network_ && !found.empty() && lead != findings_.end()) mention(found.front().message, *lead);
    std::ranges::move(found, std::back_inserter(findings_));
  }

  // Adds a warning for each finding that a clue explains. The earliest such clue gives the message, and the later ones
  // are listed as its consequences.
  void report_explanations() {
    std::vector<Finding> added;
    std::vector<const Clue*> unused = clues_.of(Role::explanation);
    std::erase_if(unused, [&](const Clue* clue) { return is_of_another_fabric(*clue); });
    for (Finding& explained : findings_) {
      const auto others = std::ranges::stable_partition(unused, [&](const Clue* clue) {
        return clue->explains(explained.id) &&
               (!explained.node || clue->hosts.empty() || clue->hosts.contains(*explained.node));
      });
      const std::vector<const Clue*> chain(unused.begin(), others.begin());
      if (chain.empty()) continue;
      unused.erase(unused.begin(), others.begin());
      Finding finding = headed_by_first(chain, Severity::warning);
      // Do not name a node because of a line that healthy hosts print too.
      if (chain.front()->hosts.size() == 1 && points_at_its_hosts(*chain.front(), run_)) finding.node = explained.node;
      finding.consequences.push_back(explained.message);
      if (explained.severity == Severity::error) mention(chain.front()->diagnosis().symptom, explained);
      added.push_back(std::move(finding));
    }
    std::ranges::move(added, std::back_inserter(findings_));
  }

  void report_notices() {
    for (const Clue* clue : clues_.of(Role::notice))
      std::ranges::move(on_each_host({clue}, Severity::warning), std::back_inserter(findings_));
  }

 private:
  bool has_finding(std::string_view id) const { return std::ranges::count(findings_, id, &Finding::id) != 0; }

  // The headline shows one message, so that message names the clue behind it.
  static void mention(const std::string& clue, Finding& finding) {
    constexpr std::string_view lead_in = ". The log also shows that ";
    if (!contains(finding.message, lead_in)) finding.message += std::string(lead_in) + clue;
  }

  // The causes, the earliest first, and then the consequences.
  std::vector<const Clue*> chain_of_errors(bool broke) const {
    const std::vector<const Clue*> consequences = clues_.of(Role::consequence);
    const auto found =
        std::ranges::find_if(consequences, [](const Clue* clue) { return matches("*.timeout", clue->diagnosis().id); });
    const Clue* timeout = found == consequences.end() ? nullptr : *found;
    std::vector<const Clue*> chain;
    std::vector<const Clue*> doubtful;
    for (const Clue* clue : clues_.of(Role::cause))
      (clue->entry->survivable && !clue->is_fatal() ? doubtful : chain).push_back(clue);
    // A transcript's findings already hold the ranks' last errors.
    if (broke && run_.findings.empty()) {
      for (const Clue& clue : clues_.unknown) (ended_its_process(clue) ? chain : doubtful).push_back(&clue);
    }
    // An error that the job may have survived counts only if nothing else explains a failure. Before a time-out, only
    // NCCL's INFO lines can show that a warning was the last thing that its process did.
    std::erase_if(doubtful, [&](const Clue* clue) {
      return timeout != nullptr && !(clue->is_unknown && !clue->lines.front().is_exception && run_.logs_info);
    });
    if (chain.empty() && !consequences.empty()) chain = doubtful;
    put_in_order(chain);
    if (!has_started(run_)) std::ranges::copy(clues_.of(Role::launch), std::back_inserter(chain));
    const auto late = std::ranges::stable_partition(
        chain, [&](const Clue* clue) { return timeout == nullptr || !follows_timeout(*clue, *timeout); });
    chain.insert(late.begin(), consequences.begin(), consequences.end());
    return chain;
  }

  // NCCL's last warning ended its process if NCCL then returned an error.
  bool ended_its_process(const Clue& unknown) const {
    const auto is_from_nccl = [](const Clue& clue) { return clue.diagnosis().id == "nccl.call-failed"_id; };
    const bool nccl_failed = clues_.fatal || std::ranges::any_of(clues_.known, is_from_nccl);
    return unknown.is_fatal() || (nccl_failed && !unknown.lines.front().is_exception);
  }

  // Logs without a table may come from several jobs, so a line of success excuses only the failures in its own file.
  bool has_completed() const {
    if (run_.table) return run_.table->completed;
    std::set<std::string> succeeded;
    for (const Clue* clue : clues_.of(Role::success)) {
      for (const auto& [file, line] : clue->first_line_in_file) succeeded.insert(file);
    }
    const auto is_excused = [&](const Clue& clue) {
      const bool is_failure =
          clue.is_unknown ? clue.is_fatal() : clue.role() == Role::cause || clue.role() == Role::consequence;
      return !is_failure || std::ranges::all_of(clue.first_line_in_file,
                                                [&](const auto& place) { return succeeded.contains(place.first); });
    };
    return !succeeded.empty() && std::ranges::all_of(clues_.known, is_excused) &&
           std::ranges::all_of(clues_.unknown, is_excused);
  }

  // A run that the user interrupted has not broken, whatever its ranks print while they stop.
  bool has_broken() const {
    if (has_finding("run.interrupted"_id)) return false;
    return !has_completed() || clues_.fatal ||
           std::ranges::any_of(findings_, [&](const Finding& finding) { return is_breakage(finding); });
  }

  // Whether the finding is an error of the run itself: wrong sums, or a failure that the transcript recorded, such as a
  // crash. A slow run or a wrong transport does not count.
  bool is_breakage(const Finding& finding) const {
    return finding.severity == Severity::error &&
           (finding.id == "data.wrong"_id || std::ranges::count(run_.findings, finding.id, &Finding::id) != 0);
  }

  bool is_of_another_fabric(const Clue& clue) const {
    return !clue.entry->fabrics.empty() && check_.fabric && !has(clue.entry->fabrics, *check_.fabric);
  }

  static void fold(std::span<const Clue* const> chain, Finding& cause) {
    for (const Clue* clue : chain) cause.consequences.push_back(consequence_of(*clue));
  }

  static Finding headed_by_first(const std::vector<const Clue*>& chain, Severity severity) {
    Finding finding = finding_of(*chain.front(), severity);
    fold(std::span(chain).subspan(1), finding);
    return finding;
  }

  // Whether to blame the hosts that printed the clue. Even if the clue's entry has the scope `job`, these hosts are
  // blamed when they are exactly the hosts on which NCCL failed to start.
  bool is_on_its_hosts(const Clue& clue) const {
    std::set<std::string> failed_init;
    for (const Finding& finding : findings_) {
      if (finding.id == "nccl.init"_id && finding.node) failed_init.insert(*finding.node);
    }
    const bool failed_there = !failed_init.empty() && failed_init == clue.hosts;
    return points_at_its_hosts(clue, run_) || (clue.diagnosis().scope == Scope::job && failed_there);
  }

  // Returns one finding for each host that the first clue blames. If the clue blames no host, returns one finding with
  // no node.
  std::vector<Finding> on_each_host(const std::vector<const Clue*>& chain, Severity severity) const {
    if (!is_on_its_hosts(*chain.front())) return {headed_by_first(chain, severity)};
    std::vector<Finding> findings;
    for (const auto& [host, part] : chain.front()->by_host())
      findings.emplace_back(finding_of(part, severity)).node = host;
    fold(std::span(chain).subspan(1), findings.front());
    return findings;
  }

  // When hosts chose different networks, that mismatch causes link errors, hangs and the errors in `vague_errors`. This
  // function removes those from `chain` and from the findings, and lists them as consequences of the mismatch.
  void fold_under_network_split(std::vector<const Clue*>& chain) {
    Finding folded;
    const auto follows = std::ranges::stable_partition(chain, [](const Clue* clue) {
      return clue->diagnosis().scope != Scope::link && clue->role() != Role::consequence && !clue->is_unknown;
    });
    fold(follows, folded);
    chain.erase(follows.begin(), follows.end());
    move_to_consequences(folded, [](const Finding& finding) {
      return is_vague(finding) || has(stalls, finding.id) || has(missing_evidence, finding.id);
    });
    std::ranges::find_if(findings_, is_network_split)->consequences = std::move(folded.consequences);
  }

  // A plugin turns a required feature on by forcing NCCL's algorithm, so NCCL has none left if the feature is missing.
  // The cause is then the missing feature, and not a variable that the user set. Returns whether that is the case.
  bool fold_under_unused_feature(const std::vector<const Clue*>& chain) {
    if (!has_finding("feature.unused"_id) || chain.empty() || chain.front()->diagnosis().id != "nccl.no-algorithm")
      return false;
    const auto unused = std::ranges::find(findings_, "feature.unused"_id, &Finding::id);
    Finding cause = std::move(*unused);
    findings_.erase(unused);
    fold(chain, cause);
    add_errors({cause});
    return true;
  }

  void report_cause(const std::vector<const Clue*>& chain, bool broke) {
    const Diagnosis& first = chain.front()->diagnosis();
    may_be_the_network_ =
        first.scope == Scope::link || matches("nccl.*", first.id) || matches("*.time-limit", first.id);
    const auto node_failure = std::ranges::find_if(findings_, [&](const Finding& finding) {
      return is_breakage(finding) && finding.node.has_value() && !is_vague(finding);
    });
    if (node_failure != findings_.end() && chain.front()->diagnosis().scope == Scope::link) {
      fold(chain, *node_failure);
    } else if (node_failure != findings_.end() || !broke) {
      std::ranges::move(on_each_host(chain, Severity::warning), std::back_inserter(findings_));
    } else {
      add_errors(on_each_host(chain, Severity::error));
    }
  }

  void report_consequences(const std::vector<const Clue*>& chain) {
    const auto known = std::ranges::find_if(findings_, [&](const Finding& finding) { return is_breakage(finding); });
    if (known == findings_.end()) {
      add_errors(on_each_host(chain, Severity::error));
      const std::string& id = chain.front()->diagnosis().id;
      if (!run_.logs_info && (matches("nccl.*", id) || matches("benchmark.*", id)))
        findings_.front().remedy += " With NCCL_DEBUG=INFO, NCCL logs the reason.";
    } else {
      // Do not blame a host that failed only because it lost a peer.
      const auto lost_a_peer = [&](const Clue* clue) {
        return clue->diagnosis().scope == Scope::link && clue->hosts.contains(*known->node);
      };
      if (is_vague(*known) && known->node && std::ranges::any_of(chain, lost_a_peer)) known->node.reset();
      fold(chain, *known);
    }
  }

  // Moves the findings that follow from a cause into its consequences.
  void move_to_consequences(Finding& cause, bool (*follows)(const Finding&)) {
    for (const Finding& finding : findings_) {
      if (!follows(finding)) continue;
      cause.consequences.push_back(finding.message);
      std::ranges::copy(finding.consequences, std::back_inserter(cause.consequences));
    }
    std::erase_if(findings_, follows);
  }

  void add_errors(const std::vector<Finding>& causes) {
    Finding first = causes.front();
    drop_missing_measurement(findings_);
    move_to_consequences(first,
                         [](const Finding& finding) { return is_vague(finding) || has(missing_evidence, finding.id); });
    findings_.insert(findings_.insert(findings_.begin(), std::move(first)) + 1, causes.begin() + 1, causes.end());
  }

  const Run& run_;
  const Clues clues_;
  bool failed_ = false;
  bool may_be_the_network_ = true;
  const CheckResult& check_;
  std::vector<Finding>& findings_;
};

}  // namespace

void drop_missing_measurement(std::vector<Finding>& findings) {
  std::erase_if(findings, [](const Finding& finding) {
    return finding.id == "evidence.no-table"_id || finding.id == "transport.not-shown"_id;
  });
}

void diagnose(const Run& run, const Catalogue& catalogue, Judgement& judgement) {
  Diagnoser diagnoser(run, catalogue, judgement);
  diagnoser.report_failure();
  diagnoser.report_explanations();
  diagnoser.report_hosts();
  diagnoser.report_notices();
}

}  // namespace fabricgate::judge
