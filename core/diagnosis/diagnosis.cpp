#include "diagnosis/diagnosis.hpp"

#include "diagnosis/wording.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate {
namespace {

// Findings that say that a run broke, but not why.
constexpr std::array<std::string_view, 3> vague_errors{"nccl.init", "nccl.error", "rank.peer-lost"};
// What any broken run lacks.
constexpr std::array<std::string_view, 4> gaps{"run.incomplete", "evidence.no-table", "size.missing",
                                               "transport.unproven"};

bool has_started(const Run& run) {
  return run.table || run.evidence.nccl_version || !run.host_of_rank.empty() || !run.warnings.empty();
}

class Inquiry {
 public:
  Inquiry(const Run& run, const Catalogue& catalogue, Judgement& judgement)
      : run_(run), clues_(gather_clues(run, catalogue)), check_(judgement.check), findings_(judgement.findings) {}

  void report_failure() {
    std::vector<const Clue*> chain = clues_.of(Role::cause);
    if (!has_started(run_)) std::ranges::copy(clues_.of(Role::launch), std::back_inserter(chain));
    const bool has_cause = !chain.empty();
    std::ranges::copy(clues_.of(Role::consequence), std::back_inserter(chain));
    const bool broke = has_broken();
    if (has_cause) {
      report_cause(chain, broke);
    } else if (broke && !chain.empty()) {
      report_consequences(chain);
    }
    if (!has_cause && broke && !has_completed() && clues_.first_unknown) {
      findings_.push_back(unrecognised(*clues_.first_unknown));
    }
  }

  // Each finding gets its earliest explanation, with the later ones folded under that.
  void report_explanations() {
    std::vector<Finding> added;
    std::vector<const Clue*> unused = clues_.of(Role::explanation);
    std::erase_if(unused, [&](const Clue* clue) { return is_of_another_fabric(*clue); });
    for (const Finding& explained : findings_) {
      const auto others = std::ranges::stable_partition(unused, [&](const Clue* clue) {
        return clue->explains(explained.id) &&
               (!explained.node || clue->hosts.empty() || clue->hosts.contains(*explained.node));
      });
      const std::vector<const Clue*> chain(unused.begin(), others.begin());
      if (chain.empty()) continue;
      unused.erase(unused.begin(), others.begin());
      Finding finding = headed_by_first(chain, Severity::warning);
      // A line that healthy hosts print too is no ground to name one.
      if (finding.node != explained.node) finding.node.reset();
      finding.consequences.push_back(explained.message);
      added.push_back(std::move(finding));
    }
    std::ranges::move(added, std::back_inserter(findings_));
  }

  void report_notices() {
    for (const Clue* clue : clues_.of(Role::notice)) findings_.push_back(finding_of(*clue, run_, Severity::warning));
  }

 private:
  bool has_finding(std::string_view id) const { return std::ranges::count(findings_, id, &Finding::id) != 0; }

  bool has_completed() const { return run_.table ? run_.table->completed : !clues_.of(Role::success).empty(); }

  // What ranks print while the user stops them shows no fault.
  bool has_broken() const {
    if (has_finding("run.interrupted")) return false;
    return !has_completed() || clues_.fatal ||
           std::ranges::any_of(findings_, [&](const Finding& finding) { return is_breakage(finding); });
  }

  // An error that ends a run or sets its exit status, unlike a slow or wrong transport.
  bool is_breakage(const Finding& finding) const {
    return finding.severity == Severity::error &&
           (finding.id == "data.wrong" || std::ranges::count(run_.findings, finding.id, &Finding::id) != 0);
  }

  bool is_of_another_fabric(const Clue& clue) const {
    return !clue.entry->plugin.empty() && check_.fabric && check_.fabric != clue.entry->plugin;
  }

  Finding headed_by_first(const std::vector<const Clue*>& chain, Severity severity) const {
    Finding finding = finding_of(*chain.front(), run_, severity);
    std::transform(chain.begin() + 1, chain.end(), std::back_inserter(finding.consequences),
                   [](const Clue* clue) { return consequence_of(*clue); });
    return finding;
  }

  static void fold(const std::vector<const Clue*>& chain, Finding& cause) {
    for (const Clue* clue : chain) cause.consequences.push_back(consequence_of(*clue));
  }

  void report_cause(const std::vector<const Clue*>& chain, bool broke) {
    const auto witnessed = std::ranges::find_if(
        findings_, [&](const Finding& finding) { return is_breakage(finding) && finding.node.has_value(); });
    if (witnessed != findings_.end() && chain.front()->diagnosis().scope == Scope::link) {
      fold(chain, *witnessed);
    } else if (witnessed != findings_.end() || !broke) {
      findings_.push_back(headed_by_first(chain, Severity::warning));
    } else {
      add_error(headed_by_first(chain, Severity::error));
    }
  }

  void report_consequences(const std::vector<const Clue*>& chain) {
    const auto known = std::ranges::find_if(findings_, [&](const Finding& finding) { return is_breakage(finding); });
    if (known == findings_.end()) {
      add_error(headed_by_first(chain, Severity::error));
    } else {
      fold(chain, *known);
    }
  }

  void add_error(Finding cause) {
    const auto follows = [](const Finding& finding) { return has(vague_errors, finding.id) || has(gaps, finding.id); };
    for (const Finding& finding : findings_) {
      if (!follows(finding)) continue;
      cause.consequences.push_back(finding.message);
      std::ranges::copy(finding.consequences, std::back_inserter(cause.consequences));
    }
    std::erase_if(findings_, follows);
    findings_.insert(findings_.begin(), std::move(cause));
  }

  const Run& run_;
  const Clues clues_;
  const CheckResult& check_;
  std::vector<Finding>& findings_;
};

}  // namespace

void diagnose(const Run& run, const Catalogue& catalogue, Judgement& judgement) {
  Inquiry inquiry(run, catalogue, judgement);
  inquiry.report_failure();
  inquiry.report_explanations();
  inquiry.report_notices();
}

}  // namespace fabricgate
