#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/text/localization.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::report {
namespace {

std::string figure_or_dash(std::optional<double> value) {
  return value ? format_figure(*value) : "-";
}

std::string plan(const Localization& search, const Palette& palette) {
  std::string text = palette.paint(Tone::strong, "Dry run: nothing was started.") + "\n\nRound 1, " +
                     counted(search.trials.size(), "pair") + " of " + counted(search.undecided.size(), "node") +
                     ", all at once:\n";
  for (const TrialResult& trial : search.trials) text += "  " + printable(join(trial.nodes, " + ")) + "\n";
  text +=
      "\nThen, as the results call for them:\n"
      "  new partners for every node, and good ones for the suspects: 2 rounds in all if every node is healthy,\n"
      "    and as a rule no more than 4\n"
      "  each faulty node alone, and rail by rail against a good one\n";
  if (search.soak) text += fmt::format("  at the very end, a soak of {:.0f} s\n", search.soak->seconds);
  if (!search.topology) return text + "  all the healthy nodes together\n";
  const auto leaves =
      std::ranges::count_if(search.topology->switches, [](const Switch& one) { return !one.nodes.empty(); });
  return text +
         printable(fmt::format("  pairs between the {} groups of {}, then all the healthy nodes together", leaves,
                               search.topology->source)) +
         "\n";
}

std::string heading(const Conclusion& conclusion, const Palette& palette) {
  const auto& [result, search] = conclusion;
  std::string text =
      badge(result.verdict, palette) +
      fmt::format(": {}{} faulty, {} undecided and {} healthy nodes, in {}",
                  search.switches.empty() ? "" : counted(search.switches.size(), "fault") + " in the network; ",
                  search.faulty.size(), search.undecided.size(), search.healthy.size(),
                  counted(search.rounds, "round"));
  if (search.further_rounds != 0)
    text += fmt::format(", and {} more for checks, NICs and switches", search.further_rounds);
  text += result.staged ? " (staged)\n" : "\n";
  if (result.verdict != Verdict::pass && search.faulty.empty() && search.switches.empty() && !result.findings.empty())
    text += "  " + printable(result.findings.front().message) + "\n";
  if (result.checks.empty() || !search.typical_gbs) return text;
  const CheckResult& check = result.checks.front();
  text += printable(fmt::format("  {} over {} at {}: a typical pair reaches {} GB/s, and below {} is slow", check.name,
                                check.fabric.value_or("?"), format_size(check.bytes.value_or(0)),
                                figure_or_dash(search.typical_gbs), figure_or_dash(search.slow_below_gbs))) +
          "\n";
  if (check.floor) {
    text += printable(fmt::format("  floor {} GB/s, {}: {}", format_figure(check.floor->gbs),
                                  name_of(check.floor->origin), check.floor->arithmetic)) +
            "\n";
  }
  return text;
}

std::string block(Tone tone, const std::string& title, const std::vector<std::string>& lines, const Palette& palette) {
  std::string text = "\n" + palette.paint(tone, printable(title)) + "\n";
  for (const std::string& line : lines) text += "  " + printable(line) + "\n";
  return text;
}

std::string doubts(const Localization& search, const Palette& palette) {
  std::map<std::vector<std::string>, std::vector<std::string>> nodes_by_doubt;
  for (const Doubt& doubt : search.doubts)
    nodes_by_doubt[{doubt.reason, "Next: " + doubt.next_test}].push_back(doubt.node);
  std::string text;
  for (const auto& [lines, nodes] : nodes_by_doubt)
    text += block(Tone::caution, "Undecided: " + fold_hosts(nodes, max_hosts), lines, palette);
  return text;
}

std::string moments(const std::vector<double>& seconds) {
  constexpr std::size_t most = 2;
  std::vector<std::string> shown;
  for (std::size_t index = 0; index < std::min(seconds.size(), most); ++index)
    shown.push_back(fmt::format("{:.0f} s", seconds[index]));
  return seconds.empty() ? "0"
                         : fmt::format("{} ({}{})", seconds.size(), join(shown), seconds.size() > most ? ", ..." : "");
}

// The least steady come first, and in a large fleet only they are shown.
std::string soak_table(Soak soak, const Palette& palette) {
  constexpr std::size_t most_rows = 24;
  std::ranges::stable_sort(soak.nodes, {}, [](const SoakedNode& node) {
    return std::pair(node.lapses_at_seconds.empty() && (!node.flaps || node.flaps->empty()), node.min_gbs);
  });
  const auto row = [](const auto&... cells) {
    return fmt::format("{:<16} {:>6} {:>9} {:>9} {:>9}  {:<28}  {}", cells...);
  };
  std::vector<std::string> lines{row("node", "pairs", "min", "median", "max", "lapses (at)", "link flaps (at)")};
  for (const SoakedNode& node : soak.nodes) {
    if (lines.size() > most_rows) break;
    std::vector<double> flaps;
    for (const LinkFlap& flap : node.flaps.value_or(std::vector<LinkFlap>()))
      flaps.insert(flaps.end(), std::min<std::uint64_t>(flap.count, 100000), flap.at_seconds);
    lines.push_back(row(node.node, node.trials, figure_or_dash(node.min_gbs), figure_or_dash(node.median_gbs),
                        figure_or_dash(node.max_gbs), moments(node.lapses_at_seconds),
                        node.flaps ? moments(flaps) : "not read"));
  }
  if (soak.nodes.size() > most_rows)
    lines.push_back(fmt::format("and {} steadier; --format json lists them all", soak.nodes.size() - most_rows));
  return block(Tone::strong,
               fmt::format("Soak: {} in {:.0f} s; busbw in GB/s, and times since the search began",
                           counted(soak.rounds, "round"), soak.seconds),
               lines, palette);
}

bool is_shown_above(const Finding& finding) {
  return has(std::array<std::string_view, 8>{"localize.node"_id, "localize.intermittent"_id, "localize.undecided"_id,
                                             "localize.absent"_id, "localize.leaf"_id, "localize.rail"_id,
                                             "localize.uplink"_id, "localize.fabric"_id},
             finding.id);
}

}  // namespace

std::string title_of(const FaultySwitch& fault) {
  const std::string names = join(fault.switches, " to ");
  const std::string place = fault.rail ? "rail " + std::to_string(*fault.rail) : std::string(name_of(fault.place));
  return names.empty() ? place : place + (fault.rail ? " at " : " ") + names;
}

std::string text_localization(const Conclusion& conclusion, const Palette& palette) {
  const Localization& search = conclusion.localization;
  std::string text = search.dry_run ? plan(search, palette) : heading(conclusion, palette);
  for (const FaultyNode& fault : search.faulty)
    text += block(Tone::bad, "Faulty: " + fault.node + (fault.nic ? " " + *fault.nic : ""), fault.ticket, palette);
  for (const FaultySwitch& fault : search.switches) {
    text += block(fault.certain ? Tone::bad : Tone::caution,
                  (fault.certain ? "Faulty: " : "Undecided: ") + title_of(fault), fault.ticket, palette);
  }
  text += doubts(search, palette);
  if (search.soak && !search.dry_run) text += soak_table(*search.soak, palette);
  if (!search.healthy.empty()) {
    std::vector<std::string> lines;
    if (!search.carried_over.empty())
      lines.push_back("Not tested again, and classed as before: " + fold_hosts(search.carried_over));
    text += block(Tone::good, "Healthy: " + search.healthy_list, lines, palette);
  }
  if (!search.commands.empty())
    text += block(Tone::strong, "To take the faulty nodes out of service (nothing was run):", search.commands, palette);
  Result rest = conclusion.result;
  std::erase_if(rest.findings, is_shown_above);
  if (!rest.findings.empty()) text += "\n" + text_findings(rest, palette);
  return text;
}

}  // namespace fabricgate::report
