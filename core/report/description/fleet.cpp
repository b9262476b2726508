// What `analyze` found in the logs of a fleet. Thousands of runs must fit on a screen or two, so this summarises them.
#include <set>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

struct KindTally {
  std::string name;
  std::size_t runs = 0;
  std::vector<double> figures;
};

std::vector<KindTally> tally_kinds(const Localization& fleet) {
  std::vector<KindTally> kinds;
  for (const TrialResult& trial : fleet.trials) {
    const std::string name = trial.check.value_or(fleet.method ? fleet.method->check : "");
    if (kinds.empty() || kinds.back().name != name) kinds.push_back({.name = name});
    ++kinds.back().runs;
    if (trial.busbw_gbs) kinds.back().figures.push_back(*trial.busbw_gbs);
  }
  return kinds;
}

Table table_of_kinds(const Localization& fleet, const Detail& detail) {
  const std::size_t most = detail.extended ? 40 : 6;
  const std::vector<KindTally> kinds = tally_kinds(fleet);
  Table table{.columns = {{"Runs", true},
                          {"No figure", true},
                          {"Min GB/s", true},
                          {"Median GB/s", true},
                          {"Max GB/s", true},
                          {"Kind of run"}}};
  for (const auto& [name, runs, figures] : std::span(kinds).first(std::min(kinds.size(), most))) {
    Lines cells{std::to_string(runs), std::to_string(runs - figures.size()), "-", "-", "-", name};
    if (!figures.empty()) {
      cells[2] = format_figure(std::ranges::min(figures));
      cells[3] = format_figure(median(figures));
      cells[4] = format_figure(std::ranges::max(figures));
    }
    table.add_row(cells);
  }
  if (kinds.size() > most) table.omitted = "and " + counted(kinds.size() - most, "more kind") + " in --format json";
  return table;
}

bool has_no_floor(const Result& result) {
  return std::ranges::none_of(result.checks, [](const CheckResult& check) { return check.floor_gbs.has_value(); });
}

Block fleet_summary(const Result& result, const Localization& fleet, const Detail& detail) {
  Block block{.kind = BlockKind::run_kinds, .table = table_of_kinds(fleet, detail)};
  if (fleet.method && fleet.typical_gbs) {
    block.lines.push_back(fmt::format("{} at {}: a typical run reaches {} GB/s, and below {} is slow",
                                      fleet.method->check, format_size(fleet.method->bytes),
                                      figure_or_dash(fleet.typical_gbs), figure_or_dash(fleet.slow_below_gbs)));
  }
  if (has_no_floor(result))
    block.lines.emplace_back(
        "the runs were only compared with each other; set a floor with --min-busbw or --line-rate");
  if (fleet.pairs_tried != 0) block.lines.push_back(describe_pairs_tried(fleet));
  if (const std::size_t compared = fleet.trials.size(); compared < result.checks.size())
    block.lines.push_back(counted(result.checks.size() - compared, "run") + " could not be compared with any other");
  return block;
}

// Keeps the tickets of the first faulty nodes and the first reasons for doubt. Returns blocks that name the rest.
std::vector<Block> cut_tickets(Localization& fleet, const Detail& detail) {
  const std::size_t most_faulty = detail.extended ? max_hosts : 2;
  const std::size_t most_reasons = detail.extended ? 16 : 3;
  const std::size_t most_names = detail.extended ? max_hosts : 32;
  std::map<std::string, Lines, std::greater<>> rest;
  for (; fleet.faulty.size() > most_faulty; fleet.faulty.pop_back()) rest["faulty"].push_back(fleet.faulty.back().node);
  std::set<std::string> reasons;
  std::erase_if(fleet.doubts, [&](const Doubt& doubt) {
    if (reasons.size() < most_reasons) reasons.insert(doubt.reason);
    if (!reasons.contains(doubt.reason)) rest["undecided"].push_back(doubt.node);
    return !reasons.contains(doubt.reason);
  });
  std::vector<Block> blocks;
  blocks.reserve(rest.size());
  for (const auto& [status, nodes] : rest) {
    blocks.push_back({.kind = BlockKind::ticket,
                      .status = status,
                      .title = fold_hosts(nodes, most_names),
                      .lines = {counted(nodes.size(), "more node") + "; --format json has the details of each"}});
  }
  return blocks;
}

Section describe_hosts(const Result& result, const Localization& fleet, const Detail& detail) {
  Localization shown = fleet;
  const std::vector<Block> rest = cut_tickets(shown, detail);
  // With no checks to describe, the search's own summary is left out.
  std::vector<Block> blocks = describe_search(Result{.verdict = Verdict::pass}, shown, detail).blocks;
  blocks.front() = fleet_summary(result, fleet, detail);
  for (const Block& more : rest) {
    // The tickets of the network follow those of the faulty nodes, and have the same status.
    const auto first = std::ranges::find(blocks, more.status, &Block::status);
    const auto others =
        std::find_if(first, blocks.end(), [&](const Block& each) { return each.status != more.status; });
    blocks.insert(more.status == "faulty" ? first + std::ssize(shown.faulty) : others, more);
  }
  return {"search", "The fleet", blocks};
}

// A few runs are shown in full. Of more, an extended report shows the worst, and the terminal none.
Section describe_worst_runs(const Result& result, const Detail& detail) {
  const std::size_t most = detail.extended ? 6 : 2;
  std::vector<std::size_t> chosen = worst_first(result);
  if (chosen.size() <= most) return describe_checks(result, chosen, false, detail);
  std::erase_if(chosen, [&](std::size_t index) { return result.checks[index].verdict == Verdict::pass; });
  chosen.resize(detail.extended ? std::min(chosen.size(), most) : 0);
  Section section = describe_checks(result, chosen, false, detail);
  section.title = "The worst runs";
  return section;
}

}  // namespace

std::string fleet_headline(const Result& result, const Localization& fleet) {
  Lines parts = network_faults(fleet);
  parts.push_back(fmt::format("{} faulty, {} undecided and {} healthy nodes, in {}", fleet.faulty.size(),
                              fleet.undecided.size(), fleet.healthy.size(), counted(result.checks.size(), "run")));
  Lines verdicts;
  if (const auto failed = std::ranges::count(result.checks, Verdict::fail, &CheckResult::verdict))
    verdicts.push_back(fmt::format("{} failed", failed));
  if (const auto unsure = std::ranges::count(result.checks, Verdict::inconclusive, &CheckResult::verdict))
    verdicts.push_back(fmt::format("{} inconclusive", unsure));
  if (result.verdict == Verdict::pass) return join(parts, "; ") + " that all passed";
  return join(parts, "; ") + (verdicts.empty() ? "" : " (" + join(verdicts) + ")");
}

std::vector<Section> describe_fleet(const Result& result, const Localization& fleet, const Detail& detail) {
  return {describe_hosts(result, fleet, detail), describe_worst_runs(result, detail)};
}

std::vector<FoldedFinding> fold_fleet_findings(const Result& result, std::vector<Finding> findings) {
  // The summary and the tickets have already said these.
  std::erase_if(findings, [no_floor = has_no_floor(result)](const Finding& finding) {
    return finding.id == "fleet.too-few-runs"_id || (no_floor && finding.id == "speed.not-judged"_id);
  });
  std::map<std::pair<Severity, std::string>, std::vector<Finding*>> by_id;
  for (Finding& finding : findings) by_id[{finding.severity, finding.id}].push_back(&finding);
  for (const auto& [id, alike] : by_id) {
    Finding& first = *alike.front();
    std::set<int> runs;
    std::set<std::string> messages;
    for (const Finding* finding : alike) {
      if (finding->check) runs.insert(*finding->check);
      messages.insert(finding->message);
    }
    const auto index = static_cast<std::size_t>(first.check.value_or(-1));
    // A finding that few runs have must say where to look.
    if (index < result.checks.size() && first.evidence.empty() && runs.size() < result.checks.size() / 2)
      first.evidence = {{.file = result.checks[index].source.value_or(""), .text = result.checks[index].name}};
    if (messages.size() > 1) {
      first.message += fmt::format(" (and {} more like it)", alike.size() - 1);
    } else if (runs.size() > 1) {
      first.message += " (in " + counted(runs.size(), "run") + ")";
    }
    for (Finding* finding : alike) {
      finding->message = first.message;
      finding->check.reset();
      if (finding->device != first.device) first.device.reset();
    }
    for (Finding* finding : alike) finding->device = first.device;
  }
  return fold_findings(findings, result.checks.size(), {.lines_of_evidence = 1});
}

}  // namespace fabricgate::report
