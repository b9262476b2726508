// What `localize` found: the faulty, undecided and healthy parts, the soak, and the commands to drain nodes.
#include <set>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

Block first_round(const Localization& search) {
  Block block{.kind = BlockKind::list,
              .title = fmt::format("Round 1, {} of {}, all at once", counted(search.trials.size(), "pair"),
                                   counted(search.undecided.size(), "node"))};
  for (const TrialResult& trial : search.trials) block.lines.push_back(join(trial.nodes, " + "));
  return block;
}

Block later_rounds(const Localization& search) {
  Lines steps{"new partners for every node, and healthy partners for the suspects",
              "(2 rounds in all if every node is healthy, and usually no more than 4)",
              "each faulty node alone, and rail by rail with a healthy node"};
  if (search.soak) steps.push_back(fmt::format("at the very end, a soak of {:.0f} s", search.soak->seconds));
  std::string between_groups;
  if (search.topology) {
    const auto leaves =
        std::ranges::count_if(search.topology->switches, [](const Switch& one) { return !one.nodes.empty(); });
    between_groups = fmt::format("pairs between the {} groups of {}, then ", leaves, search.topology->source);
  }
  steps.push_back(between_groups + "all the healthy nodes together");
  return {.kind = BlockKind::list, .title = "Then, depending on the results", .lines = steps};
}

Block search_summary(const Result& result, const Localization& search, const Detail& detail) {
  Block block;
  const bool blames_nothing = search.faulty.empty() && search.switches.empty() && network_faults(search).empty();
  // Add the reason for the verdict, except in an extended report, which already shows it under the verdict.
  if (!detail.extended && result.verdict != Verdict::pass && blames_nothing && !result.findings.empty())
    block.lines.push_back(result.findings.front().message);
  if (detail.extended && !search.complete) block.lines.emplace_back("The search did not finish.");
  if (detail.extended && search.topology) block.fields.push_back({"Topology", {search.topology->source}});
  if (search.pairs_possible != 0) block.lines.push_back(describe_pairs_tried(search));
  if (result.checks.empty() || !search.typical_gbs) return block;
  const CheckResult& check = result.checks.front();
  block.lines.push_back(fmt::format("{}{} over {} at {}: a typical pair reaches {} GB/s, and below {} is slow",
                                    check.name, check.cross_rail ? ", cross-rail," : "", check.fabric.value_or("?"),
                                    format_size(check.bytes.value_or(0)), figure_or_dash(search.typical_gbs),
                                    figure_or_dash(search.slow_below_gbs)));
  if (check.floor) {
    block.lines.push_back(fmt::format("floor {} GB/s, {}: {}", format_figure(check.floor->gbs),
                                      name_of(check.floor->origin), check.floor->arithmetic));
  }
  return block;
}

Block node_classes(const Localization& search) {
  constexpr std::size_t most_names = 32;
  Lines faulty;
  std::ranges::transform(search.faulty, std::back_inserter(faulty), &FaultyNode::node);
  Table table{.columns = {{"Class"}, {"Count", true}, {"Nodes"}}};
  const auto add = [&](const char* name, const Lines& nodes) {
    table.add_row({name, std::to_string(nodes.size()), fold_hosts(nodes, most_names)});
  };
  add("faulty", faulty);
  add("undecided", search.undecided);
  add("healthy", search.healthy);
  return {.table = table};
}

Block ticket(const char* status, const std::string& title, const Lines& lines) {
  return {.kind = BlockKind::ticket, .status = status, .title = title, .lines = lines};
}

// The heading for a switch fault, as in "uplink leaf1 to spine1".
std::string switch_title(const FaultySwitch& fault) {
  const std::string names = join(fault.switches, fault.place == SwitchPlace::leaf ? ", " : " to ");
  const std::string place = fault.rail ? "rail " + std::to_string(*fault.rail) : std::string(name_of(fault.place));
  return names.empty() ? place : place + (fault.rail ? " at " : " ") + names;
}

Block healthy_nodes(const Localization& search, const Detail& detail) {
  Block block = ticket("healthy", detail.extended ? counted(search.healthy.size(), "node") : search.healthy_list, {});
  if (detail.extended) block.verbatim = {search.healthy_list};
  if (!search.carried_over.empty()) {
    block.lines.push_back(
        "Not tested again, so the earlier result stands: " +
        (detail.extended ? fold_hosts(search.carried_over, max_hosts) : fold_hosts(search.carried_over)));
  }
  return block;
}

// The number of events and the times of the first two, as in "5 (12 s, 40 s, ...)".
std::string count_with_times(std::uint64_t count, const std::vector<double>& seconds) {
  constexpr std::size_t most = 2;
  Lines shown;
  for (std::size_t index = 0; index < std::min(seconds.size(), most); ++index)
    shown.push_back(fmt::format("{:.0f} s", seconds[index]));
  return count == 0 ? "0" : fmt::format("{} ({}{})", count, join(shown), count > most ? ", ..." : "");
}

std::string link_flaps(const SoakedNode& node, const Detail& detail) {
  if (!node.flaps) return "not read";
  std::uint64_t count = 0;
  std::vector<double> seconds;
  std::set<std::string> nics;
  for (const LinkFlap& flap : *node.flaps) {
    count += flap.count;
    seconds.insert(seconds.end(), std::min<std::uint64_t>(flap.count, 2), flap.at_seconds);
    nics.insert(flap.nic);
  }
  return count_with_times(count, seconds) + (detail.extended && !nics.empty() ? " on " + join(nics) : "");
}

// The table of soak results, with the least steady nodes first. A long table is cut short, but an extended report keeps
// every unsteady node.
Block soak_results(Soak soak, const Detail& detail) {
  constexpr std::size_t most_rows = 24;
  const auto steady = [](const SoakedNode& node) {
    return node.lapses_at_seconds.empty() && (!node.flaps || node.flaps->empty());
  };
  std::ranges::stable_sort(soak.nodes, {},
                           [&](const SoakedNode& node) { return std::pair(steady(node), node.min_gbs); });
  Table table{.columns = {{"Node"},
                          {"Pairs", true},
                          {"Min", true},
                          {"Median", true},
                          {"Max", true},
                          {"Slow or failed (at)"},
                          {"Link flaps (at)"}}};
  for (const SoakedNode& node : soak.nodes) {
    if (table.rows.size() >= most_rows && (!detail.extended || steady(node))) break;
    table.add_row({node.node, std::to_string(node.trials), figure_or_dash(node.min_gbs),
                   figure_or_dash(node.median_gbs), figure_or_dash(node.max_gbs),
                   count_with_times(node.lapses_at_seconds.size(), node.lapses_at_seconds), link_flaps(node, detail)});
  }
  if (table.rows.size() < soak.nodes.size())
    table.omitted =
        "and " + counted(soak.nodes.size() - table.rows.size(), "steadier node") + "; --format json lists them all";
  return {.kind = BlockKind::soak,
          .title = fmt::format("Soak: {} in {:.0f} s; busbw in GB/s, and times since the search began",
                               counted(soak.rounds, "round"), soak.seconds),
          .table = table};
}

}  // namespace

std::vector<Block> describe_node_tickets(const Localization& search) {
  std::vector<Block> blocks;
  for (const FaultyNode& fault : search.faulty)
    blocks.push_back(ticket("faulty", fault.node + (fault.nic ? " " + *fault.nic : ""), fault.ticket));
  return blocks;
}

std::vector<Block> describe_network_tickets(const Localization& search, const Detail& detail) {
  std::vector<Block> blocks;
  for (const FaultySwitch& fault : search.switches)
    blocks.push_back(ticket(fault.certain ? "faulty" : "undecided", switch_title(fault), fault.ticket));
  std::ranges::move(describe_network(search, detail), std::back_inserter(blocks));
  return blocks;
}

std::vector<Block> describe_doubts(const Localization& search) {
  std::map<Lines, Lines> nodes_by_doubt;
  for (const Doubt& doubt : search.doubts)
    nodes_by_doubt[{doubt.reason, "Next: " + doubt.next_test}].push_back(doubt.node);
  std::vector<Block> blocks;
  for (const auto& [lines, nodes] : nodes_by_doubt)
    blocks.push_back(ticket("undecided", fold_hosts(nodes, max_hosts), lines));
  return blocks;
}

Block describe_removal(const Lines& commands) {
  return {.kind = BlockKind::list,
          .title = "To take the faulty nodes out of service (fabricgate did not run these)",
          .verbatim = commands};
}

std::string search_headline(const Localization& search) {
  if (search.dry_run) return "Dry run: nothing was started.";
  Lines faults = network_faults(search);
  for (const bool certain : {true, false}) {
    const auto count = std::ranges::count(search.switches, certain, &FaultySwitch::certain);
    if (count != 0) faults.push_back(counted(count, certain ? "fault" : "suspected fault"));
  }
  std::string text =
      fmt::format("{}{} faulty, {} undecided and {} healthy nodes, in {}",
                  faults.empty() ? "" : join(faults, " and ") + " in the network; ", search.faulty.size(),
                  search.undecided.size(), search.healthy.size(), counted(search.rounds, "round"));
  if (search.further_rounds != 0)
    text += fmt::format(", and {} more for checks, NICs and switches", search.further_rounds);
  return text;
}

Section describe_search(const Result& result, const Localization& search, const Detail& detail) {
  std::vector<Block> blocks;
  if (!search.dry_run) blocks.push_back(search_summary(result, search, detail));
  if (detail.extended) blocks.push_back(node_classes(search));
  if (search.dry_run) blocks.insert(blocks.end(), {first_round(search), later_rounds(search)});
  std::ranges::move(describe_node_tickets(search), std::back_inserter(blocks));
  std::ranges::move(describe_network_tickets(search, detail), std::back_inserter(blocks));
  std::ranges::move(describe_doubts(search), std::back_inserter(blocks));
  if (search.soak && !search.dry_run) blocks.push_back(soak_results(*search.soak, detail));
  if (!search.healthy.empty()) blocks.push_back(healthy_nodes(search, detail));
  if (!search.commands.empty()) blocks.push_back(describe_removal(search.commands));
  return {"search", "Outcome of the search", blocks};
}

bool repeats_search_block(const Finding& finding) {
  return has(std::array<std::string_view, 10>{"localize.node"_id, "localize.intermittent"_id, "localize.undecided"_id,
                                              "localize.absent"_id, "localize.leaf"_id, "localize.rail"_id,
                                              "localize.uplink"_id, "localize.fabric"_id, "localize.path"_id,
                                              "localize.groups"_id},
             finding.id);
}

}  // namespace fabricgate::report
