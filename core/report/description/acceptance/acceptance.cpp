// The decision of an acceptance, what qualifies it, and the order of the sections.
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/acceptance/parts.hpp"

namespace fabricgate::report {
namespace {

std::string node_counts(const Acceptance& acceptance) {
  const auto count = [&](Decision decision) {
    return std::ranges::count(acceptance.nodes, decision, &NodeDecision::decision);
  };
  const std::string all = counted(acceptance.nodes.size(), "node");
  if (acceptance.decision == Decision::accepted)
    return all + " accepted, and " + counted(acceptance.stages.size(), "stage") + " passed";
  std::string text = fmt::format("{} of {} rejected", count(Decision::rejected), all);
  for (const Decision decision : {Decision::undecided, Decision::accepted}) {
    if (count(decision) != 0) text += fmt::format(", {} {}", count(decision), name_of(decision));
  }
  return text;
}

// Why the cluster is not accepted, if the counts of nodes do not show it all.
std::string beyond_nodes(const Acceptance& acceptance, const Localization& search) {
  if (std::ranges::any_of(search.switches, &FaultySwitch::certain) || !search.groups.empty() ||
      std::ranges::any_of(search.paths, &FailingPath::certain))
    return "; the network has a fault";
  if (acceptance.decision == Decision::accepted ||
      std::ranges::count(acceptance.nodes, acceptance.decision, &NodeDecision::decision) != 0)
    return "";
  return acceptance.decision == Decision::rejected ? "; the cluster as a whole failed"
                                                   : "; the cluster as a whole is undecided";
}

std::vector<Field> notices_for(const Acceptance& acceptance) {
  if (acceptance.dry_run) return {{"Only a plan", {"Nothing was measured, so nothing is accepted."}}};
  if (acceptance.complete) return {};
  return {{"Incomplete",
           {"The run stopped before its end. To resume it, run fabricgate accept with --from and this result."}}};
}

Lines node_names(const Acceptance& acceptance) {
  Lines names;
  std::ranges::transform(acceptance.nodes, std::back_inserter(names), &NodeDecision::name);
  return names;
}

std::string date_of(const Document& document) {
  const std::vector<Attempt>& attempts = document.acceptance->attempts;
  const std::optional<Provenance>& provenance = document.result.provenance;
  if (attempts.empty()) return provenance ? time_words(provenance->started) : "not recorded";
  const Attempt& last = attempts.back();
  return time_words(last.started) + ", for " + format_duration(last.seconds) +
         (attempts.size() == 1 ? "" : fmt::format(" (attempt {}, {})", attempts.size(), last.kind));
}

std::string transport_of(const CheckResult& check) {
  const std::optional<Proof>& proof = check.transport.proof;
  return check.fabric.value_or(check.transport.observed) + (proof ? ", " + std::string(name_of(*proof)) : "") + "; " +
         check.library.value_or(std::string(name_of(check.engine)) + " engine");
}

// A warning, such as GPUDirect being off everywhere, does not reject a cluster, but whoever signs must see it.
std::string warnings_in_brief(const Result& result) {
  constexpr std::size_t most_named = 6;
  Lines ids;
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::warning && !has(ids, finding.id)) ids.push_back(finding.id);
  }
  if (ids.empty()) return "";
  const std::string& first = std::ranges::find(result.findings, ids.front(), &Finding::id)->message;
  const std::size_t others = ids.size() - 1;
  if (others == 0) return first;
  return first + "; the findings also have " +
         (others <= most_named ? join(Lines(ids.begin() + 1, ids.end())) : std::to_string(others) + " more");
}

Block key_facts(const Document& document) {
  const Acceptance& acceptance = *document.acceptance;
  const Localization& search = *document.localization;
  Block block{.kind = BlockKind::key_facts, .fields = {{"Date", {date_of(document)}}}};
  const auto add = [&](const char* label, const std::string& text) {
    if (!text.empty()) block.fields.push_back({label, {text}});
  };
  add("Nodes", fold_hosts(node_names(acceptance)));
  if (!document.result.checks.empty()) add("Fabric", transport_of(document.result.checks.front()));
  const auto is_cleared = [](const HistoryEntry& entry) { return entry.cleared.has_value(); };
  if (const auto cleared = std::ranges::count_if(acceptance.history, is_cleared); cleared != 0)
    add("Cleared", counted(cleared, "earlier problem") + ", listed in the history");
  if (acceptance.decision == Decision::accepted) add("Warnings", warnings_in_brief(document.result));
  add("Drained", fold_hosts(search.drained));
  add("Resumed", fold_hosts(search.resumed));
  add("Baseline", acceptance.baseline_file.value_or(""));
  return block;
}

Section pairs_section(const Localization& search) {
  Block block{.pair_maps = &search};
  if (search.pairs_possible != 0) block.lines = {describe_pairs_tried(search) + "."};
  return search.trials.empty() ? Section() : Section{"pairs", "Pairs of nodes", {block}};
}

// It shows the proof of the transport.
Section sample_section(const Result& result, const Detail& detail) {
  if (result.checks.empty()) return {};
  return {"checks", "The fastest pair", describe_checks(result, {0}, /*is_sample=*/true, detail).blocks};
}

std::vector<Section> sections_of(const Document& document, const Detail& detail) {
  const Acceptance& acceptance = *document.acceptance;
  const Localization& search = *document.localization;
  if (acceptance.dry_run) return {describe_plan(acceptance)};
  if (!detail.extended)
    return {describe_stages(document, detail), describe_history(acceptance, detail), describe_tickets(search, detail)};
  return {describe_node_table(acceptance),      describe_stages(document, detail),
          describe_scale(acceptance),           pairs_section(search),
          describe_history(acceptance, detail), describe_hardware(acceptance.inventory, detail),
          describe_tickets(search, detail),     sample_section(document.result, detail)};
}

// The terminal's report must fit on a screen or two, so it leaves out what the tickets say and keeps the worst few.
std::vector<FoldedFinding> findings_of(const Document& document, const Detail& detail, std::vector<Field>& pointers) {
  constexpr std::size_t most_in_terminal = 5;
  std::vector<Finding> findings = document.result.findings;
  if (detail.extended || document.acceptance->dry_run) return fold_findings(findings, 1, detail);
  std::set<std::string_view> faulty;
  for (const FaultyNode& fault : document.localization->faulty) faulty.insert(fault.node);
  std::erase_if(findings, [&](const Finding& finding) {
    return repeats_search_block(finding) || (finding.node && faulty.contains(*finding.node));
  });
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  std::vector<FoldedFinding> folded = fold_findings(findings, 1, detail);
  if (folded.size() <= most_in_terminal) return folded;
  pointers.push_back(
      {"Not shown", {counted(folded.size() - most_in_terminal, "more finding") + "; --format html has them all"}});
  folded.resize(most_in_terminal);
  return folded;
}

}  // namespace

ResultDescription describe_acceptance(const Document& document, const Detail& detail) {
  const Acceptance& acceptance = *document.acceptance;
  const bool only_a_plan = acceptance.dry_run && document.result.verdict == Verdict::inconclusive;
  ResultDescription description{.kind = ResultKind::acceptance,
                                .verdict = document.result.verdict,
                                .outcome = only_a_plan ? "plan" : std::string(name_of(acceptance.decision)),
                                .subject = acceptance.cluster.empty() ? "unnamed cluster" : acceptance.cluster,
                                .headline = acceptance_headline(document),
                                .notices = notices_for(acceptance),
                                .summary = {key_facts(document), describe_obstacles(document),
                                            describe_criteria(acceptance), describe_untested(document)},
                                .sections = sections_of(document, detail)};
  if (description.outcome == "undecided")
    description.meaning = "This is not an acceptance. There is not enough evidence to accept or reject the cluster.";
  if (const auto& folder = document.result.evidence_folder) description.pointers.push_back({"Evidence", {*folder}});
  std::erase_if(description.sections, [](const Section& section) { return section.blocks.empty(); });
  std::erase_if(description.summary, [](const Block& block) {
    return block.lines.empty() && block.fields.empty() && block.table.rows.empty();
  });
  description.findings = findings_of(document, detail, description.pointers);
  return description;
}

std::string acceptance_headline(const Document& document) {
  const Acceptance& acceptance = *document.acceptance;
  if (!acceptance.dry_run) return node_counts(acceptance) + beyond_nodes(acceptance, *document.localization);
  return fmt::format("{} on {} should take about {}, if the cluster is healthy",
                     counted(acceptance.stages.size(), "stage"), counted(acceptance.nodes.size(), "node"),
                     format_duration(expected_seconds(acceptance)));
}

std::string time_words(const std::string& time) {
  const bool is_stamp = time.size() == 20 && time.find_first_not_of("0123456789-:TZ") == std::string::npos &&
                        time[10] == 'T' && time.back() == 'Z';
  return is_stamp ? time.substr(0, 10) + " " + time.substr(11, 5) + " UTC" : time;
}

}  // namespace fabricgate::report
