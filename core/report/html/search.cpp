// What `localize` found: tickets, doubts, the soak, the healthy list and the commands.
#include <set>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/html/parts.hpp"
#include "report/text/localization.hpp"

namespace fabricgate::report::html {
namespace {

Html ticket(const char* standing, const std::string& title, const std::vector<std::string>& lines) {
  return markup("<article class='{}'><h3>{} {}</h3>{}</article>\n", {standing, badge(standing), title, bullets(lines)});
}

Html switch_ticket(const FaultySwitch& fault) {
  return ticket(fault.certain ? "faulty" : "undecided", title_of(fault), fault.ticket);
}

Html doubts(const Localization& search) {
  std::map<std::vector<std::string>, std::vector<std::string>> nodes_by_doubt;
  for (const Doubt& doubt : search.doubts)
    nodes_by_doubt[{doubt.reason, "Next: " + doubt.next_test}].push_back(doubt.node);
  Html tickets;
  for (const auto& [lines, nodes] : nodes_by_doubt) tickets += ticket("undecided", fold_hosts(nodes, max_hosts), lines);
  return tickets;
}

std::string flaps_of(const SoakedNode& node) {
  if (!node.flaps) return "not read";
  std::uint64_t count = 0;
  std::set<std::string> nics;
  for (const LinkFlap& flap : *node.flaps) {
    count += flap.count;
    nics.insert(flap.nic);
  }
  return std::to_string(count) + (nics.empty() ? "" : " on " + join(nics));
}

Html soak_table(Soak soak) {
  constexpr std::size_t most_steady = 16;
  const auto steady = [](const SoakedNode& node) {
    return node.lapses_at_seconds.empty() && (!node.flaps || node.flaps->empty());
  };
  std::ranges::stable_sort(soak.nodes, {},
                           [&](const SoakedNode& node) { return std::pair(steady(node), node.min_gbs); });
  Html rows;
  std::size_t shown = 0;
  for (const SoakedNode& node : soak.nodes) {
    if (shown >= most_steady && steady(node)) break;
    ++shown;
    const auto& lapses = node.lapses_at_seconds;
    rows += markup(
        "<tr><td class='prose'>{}</td><td class='n'>{}</td><td class='n'>{}</td><td class='n'>{}</td>"
        "<td class='n'>{}</td><td>{}{}</td><td>{}</td></tr>\n",
        {node.node, std::to_string(node.trials), figure(node.min_gbs), figure(node.median_gbs), figure(node.max_gbs),
         std::to_string(lapses.size()), lapses.empty() ? "" : ", the first at " + figure(lapses.front()) + " s",
         flaps_of(node)});
  }
  return markup(
      "<h3>Soak</h3><p class='lead'>{} in {} s, with busbw in GB/s. The least steady nodes come first{}.</p>{}",
      {counted(soak.rounds, "round"), figure(soak.seconds),
       shown == soak.nodes.size() ? "" : ", and " + std::to_string(soak.nodes.size() - shown) + " are left out",
       table(markup("<th>Node</th><th class='n'>Pairs</th><th class='n'>Min</th><th class='n'>Median</th>"
                    "<th class='n'>Max</th><th>Lapses</th><th>Link flaps</th>"),
             rows)});
}

Html plan(const Localization& search) {
  std::vector<std::string> pairs;
  pairs.reserve(search.trials.size());
  for (const TrialResult& trial : search.trials) pairs.push_back(join(trial.nodes, " + "));
  return markup("<dl>{}</dl>", {fact("Round 1 would pair", join(pairs, "; "))});
}

}  // namespace

std::string search_headline(const Localization& search) {
  if (search.dry_run) return "Dry run: nothing was started, and no node was judged.";
  const auto faults = [&](bool certain, const char* noun) {
    const auto count = std::ranges::count(search.switches, certain, &FaultySwitch::certain);
    return count == 0 ? "" : counted(count, noun) + " in the network. ";
  };
  return faults(true, "fault") + faults(false, "suspected fault") + "Nodes: " + std::to_string(search.faulty.size()) +
         " faulty, " + std::to_string(search.undecided.size()) + " undecided, " +
         std::to_string(search.healthy.size()) + " healthy." +
         (search.complete ? "" : " The search stopped before its end.");
}

Html search_outcome(const Localization& search) {
  if (search.dry_run) return plan(search);
  Html facts = fact("Rounds", std::to_string(search.rounds) + " to class the nodes, and " +
                                  std::to_string(search.further_rounds) + " more for checks, NICs and switches");
  if (search.typical_gbs) {
    facts += fact("A typical pair",
                  figure(search.typical_gbs) + " GB/s; below " + figure(search.slow_below_gbs) + " GB/s is slow");
  }
  if (search.topology) facts += fact("Topology", search.topology->source);
  Html body = markup("<dl>{}</dl>\n", {facts});
  for (const FaultyNode& fault : search.faulty)
    body += ticket("faulty", fault.node + (fault.nic ? " " + *fault.nic : ""), fault.ticket);
  for (const FaultySwitch& fault : search.switches) body += switch_ticket(fault);
  body += doubts(search);
  if (!search.healthy.empty()) {
    body += markup(
        "<article class='healthy'><h3>{} {}</h3><pre>{}</pre>{}</article>\n",
        {badge("healthy"), counted(search.healthy.size(), "node"), search.healthy_list,
         if_any("<p>Not tested again, and classed as before: {}</p>", fold_hosts(search.carried_over, max_hosts))});
  }
  body +=
      if_any("<h3>To take the faulty nodes out of service</h3><p class='lead'>None of this was run.</p><pre>{}</pre>",
             join(search.commands, "\n"));
  if (search.soak) body += soak_table(*search.soak);
  return body;
}

}  // namespace fabricgate::report::html
