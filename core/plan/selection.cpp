#include "plan/selection.hpp"

#include <set>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "plan/requirements.hpp"

namespace fabricgate::plan {
namespace {

using HostsBy = std::map<std::string, std::vector<std::string>>;

// The fabrics found on a node, fastest first. A fallback, such as sockets, is included only if nothing else was found.
// A fabric is left out if the node has one that refines it.
std::vector<const Candidate*> ranked(const std::vector<Candidate>& candidates, std::size_t node) {
  std::vector<const Candidate*> found;
  for (const bool fallback : {false, true}) {
    for (const Candidate& candidate : candidates) {
      if (candidate.on_nodes[node].found && candidate.plugin->description().fallback == fallback) {
        found.push_back(&candidate);
      }
    }
    if (!found.empty()) break;
  }
  const std::vector<const Candidate*> all = found;
  std::erase_if(found, [&](const Candidate* one) {
    return std::ranges::any_of(all, [&](const Candidate* other) { return other->plugin->refines(*one->plugin); });
  });
  std::ranges::stable_sort(found, std::greater(),
                           [node](const Candidate* one) { return one->on_nodes[node].weight_gbps; });
  return found;
}

std::string describe(const HostsBy& hosts_by_fabric) {
  std::vector<std::string> parts;
  for (const auto& [fabric, hosts] : hosts_by_fabric) parts.push_back(fabric + " on " + fold_hosts(hosts));
  return join(parts, "; ");
}

std::optional<std::string> only(const std::vector<std::string>& hosts) {
  return hosts.size() == 1 ? std::optional(hosts.front()) : std::nullopt;
}

const Candidate* confirm_named(const std::vector<NodeFacts>& nodes, Selection& selection) {
  const Candidate& named = *std::ranges::find(selection.candidates, selection.choice.plugin, &Candidate::plugin);
  HostsBy hosts_by_reason;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (named.on_nodes[node].found) continue;
    const auto others = ranked(selection.candidates, node);
    const std::string instead = others.empty() ? "" : "; the fabric there is " + others.front()->plugin->name();
    hosts_by_reason[named.on_nodes[node].reason + instead].push_back(nodes[node].host);
  }
  for (const auto& [reason, hosts] : hosts_by_reason) {
    selection.findings.push_back({.id = "fabric.absent"_id,
                                  .node = only(hosts),
                                  .message = selection.choice.origin + " asks for " + named.plugin->name() +
                                             ", which is not on " + fold_hosts(hosts) + ": " + reason,
                                  .remedy = "Name the fabric that the nodes have, or use --fabric auto to detect it."});
  }
  return hosts_by_reason.empty() ? &named : nullptr;
}

// The first node that lacks the fabric, and how many do.
std::pair<std::size_t, std::size_t> nodes_lacking(const Candidate& fabric) {
  const auto first = std::ranges::find(fabric.on_nodes, false, &Detection::found);
  return {first - fabric.on_nodes.begin(), std::ranges::count(fabric.on_nodes, false, &Detection::found)};
}

// Names a node only if it alone lacks a fabric that at least two others have. That need not be the best fabric: the odd
// node may have a faster one than its peers.
Finding mixed_fabrics(const std::vector<NodeFacts>& nodes, const Selection& selection, const Candidate& best,
                      const HostsBy& hosts_by_best) {
  const auto one_lacks = [&](const Candidate& fabric) {
    return nodes.size() > 2 && !fabric.plugin->description().fallback && nodes_lacking(fabric).second == 1;
  };
  const auto usual = std::ranges::find_if(selection.candidates, [&](const Candidate& fabric) {
    const auto hosts = hosts_by_best.find(fabric.plugin->name());
    return one_lacks(fabric) && hosts != hosts_by_best.end() && hosts->second.size() + 1 == nodes.size();
  });
  const Candidate& lacked = usual == selection.candidates.end() ? best : *usual;
  const std::size_t node = nodes_lacking(lacked).first;
  return {.id = "fabric.mixed"_id,
          .node = one_lacks(lacked) ? std::optional(nodes[node].host) : std::nullopt,
          .message = "the nodes do not all have the same fabric: " + describe(hosts_by_best) + ". " + nodes[node].host +
                     " lacks " + lacked.plugin->name() + ": " + lacked.on_nodes[node].reason};
}

// Ranks each fabric by its bandwidth on its best node, so that broken NICs on some nodes cannot change the choice.
const Candidate* detect_best(const std::vector<NodeFacts>& nodes, const std::string& fabric_class,
                             Selection& selection) {
  HostsBy hosts_by_best;
  std::map<const Candidate*, std::pair<std::size_t, double>> nodes_and_weight;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const auto found = ranked(selection.candidates, node);
    hosts_by_best[found.empty() ? "none" : found.front()->plugin->name()].push_back(nodes[node].host);
    for (const Candidate* fabric : found) {
      auto& [count, weight] = nodes_and_weight[fabric];
      ++count;
      weight = std::max(weight, fabric->on_nodes[node].weight_gbps);
    }
  }
  if (nodes_and_weight.empty()) {
    std::vector<std::string> reasons;
    for (const Candidate& fabric : selection.candidates) {
      reasons.push_back(fabric.plugin->name() + ": " + fabric.on_nodes.front().reason);
    }
    selection.findings.push_back(
        {.id = "fabric.absent"_id,
         .message = "no fabric of class " + fabric_class + " was found (" + join(reasons, "; ") + ")",
         .remedy = "Run `fabricgate detect` on a node, or choose another check."});
    return nullptr;
  }
  const auto weight_of = [](const auto& entry) { return entry.second.second; };
  const auto& [best, best_tally] = *std::ranges::max_element(nodes_and_weight, {}, weight_of);
  if (best_tally.first < nodes.size()) {
    selection.findings.push_back(mixed_fabrics(nodes, selection, *best, hosts_by_best));
    return nullptr;
  }
  for (const auto& [other, tally] : nodes_and_weight) {
    if (other == best || tally.first < nodes.size()) continue;
    const std::string& winner = best->plugin->name();
    const std::string& loser = other->plugin->name();
    if (tally.second == best_tally.second) {
      selection.tied = true;
      selection.findings.push_back({.id = "fabric.tie"_id,
                                    .message = winner + " and " + loser + " are both present, with " +
                                               format_figure(tally.second) + " Gb/s each",
                                    .remedy = "Choose one with --fabric " + winner + " or --fabric " + loser + "."});
      return nullptr;
    }
    selection.findings.push_back({.id = "fabric.also-present"_id,
                                  .severity = Severity::info,
                                  .message = loser + " is present too, with " + format_figure(tally.second) +
                                             " Gb/s compared with " + format_figure(best_tally.second) + " for " +
                                             winner,
                                  .remedy = "Test it with --fabric " + loser + "."});
  }
  return best;
}

// Runs a plugin's detection on every node. A link that is down on all of a node's cards may simply have no cable, but
// it is a fault if the same link is up on another node. So detection runs a second time on such nodes, with the list of
// links that are up elsewhere.
std::vector<Detection> detect_on_all(const config::Plugin& plugin, const Choice& choice,
                                     const std::vector<NodeFacts>& nodes, const std::vector<std::string>& nics) {
  if (const auto reason = choice.passes_over(plugin.description()); reason && &plugin != choice.plugin)
    return std::vector<Detection>(nodes.size(), {.reason = *reason});
  const auto detect = [&](const NodeFacts& node, const std::set<std::string>& links_up) {
    const auto expected = expected_of(node, *choice.requirements, plugin.description()).network_gbps;
    Detection detection =
        plugin.detect({.node = node,
                       .requested = &plugin == choice.plugin,
                       .nics = nics,
                       .parameters = choice.parameters,
                       .expected_gbps = expected && nics.empty() ? std::optional(expected->value) : std::nullopt,
                       .links_up_on_peers = {links_up.begin(), links_up.end()}});
    detection.only_these = !nics.empty();
    return detection;
  };
  std::vector<Detection> detections;
  std::set<std::string> links_up;
  for (const NodeFacts& node : nodes) {
    const Detection& detection = detections.emplace_back(detect(node, {}));
    links_up.insert(detection.links_up.begin(), detection.links_up.end());
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (detections[node].links_up.size() < links_up.size()) detections[node] = detect(nodes[node], links_up);
  }
  return detections;
}

// Makes `fabric` the selected one, and adds its faults on the nodes that have it.
void adopt_fabric(const config::Registry& registry, const Candidate& fabric, const std::vector<NodeFacts>& nodes,
                  Selection& selection) {
  selection.plugin = fabric.plugin;
  selection.on_nodes = fabric.on_nodes;
  selection.refinement_unused = std::ranges::any_of(selection.candidates, [&](const Candidate& other) {
    return other.plugin->refines(*fabric.plugin) && std::ranges::any_of(other.on_nodes, &Detection::found);
  });
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    Detection& detection = selection.on_nodes[node];
    if (!detection.found) continue;
    std::ranges::copy(detection.findings, std::back_inserter(selection.findings));
    if (fabric.plugin->description().class_ != default_nccl_check().fabric_class) continue;
    std::ranges::move(check_expected_network(registry, selection, nodes[node], detection),
                      std::back_inserter(selection.findings));
  }
}

}  // namespace

Selection select_fabric(const config::Registry& registry, const std::string& fabric_class, const Choice& choice,
                        const std::vector<NodeFacts>& nodes, const std::vector<std::string>& nics) {
  Selection selection{.choice = choice};
  for (const config::Plugin& plugin : registry.plugins) {
    if (plugin.description().class_ != fabric_class) continue;
    Candidate candidate{&plugin};
    try {
      candidate.on_nodes = detect_on_all(plugin, choice, nodes, nics);
    } catch (const Error& error) {
      if (&plugin == choice.plugin) throw;
      selection.findings.push_back({.id = "plugin.skipped"_id,
                                    .severity = Severity::warning,
                                    .message = error.what(),
                                    .remedy = error.remedy()});
      candidate.on_nodes.assign(nodes.size(), {.reason = "its detection failed"});
    }
    selection.candidates.push_back(std::move(candidate));
  }
  const Candidate* selected =
      choice.plugin != nullptr ? confirm_named(nodes, selection) : detect_best(nodes, fabric_class, selection);
  if (selected != nullptr) adopt_fabric(registry, *selected, nodes, selection);
  return selection;
}

std::vector<Selection> select_where_present(const config::Registry& registry, const Selection& failed,
                                            const std::vector<NodeFacts>& nodes) {
  std::vector<Candidate> fabrics = failed.candidates;
  std::erase_if(fabrics, [&](const Candidate& fabric) {
    const config::Plugin* chosen = failed.choice.plugin;
    return chosen != nullptr ? fabric.plugin != chosen : fabric.plugin->description().fallback;
  });
  std::ranges::stable_sort(fabrics, std::greater(), [](const Candidate& fabric) {
    return std::pair(std::ranges::max_element(fabric.on_nodes, {}, &Detection::weight_gbps)->weight_gbps,
                     !fabric.plugin->description().refines.empty());
  });
  std::vector<Selection> selections;
  std::vector<bool> served(nodes.size());
  for (Candidate& fabric : fabrics) {
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      if (served[node] || !fabric.on_nodes[node].found) fabric.on_nodes[node] = {};
      if (fabric.on_nodes[node].found) served[node] = true;
    }
    if (std::ranges::any_of(fabric.on_nodes, &Detection::found))
      adopt_fabric(registry, fabric, nodes, selections.emplace_back(Selection{.choice = failed.choice}));
  }
  return selections;
}

}  // namespace fabricgate::plan
