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
    std::vector<std::size_t> lacking;
    for (std::size_t node = 0; node < nodes.size(); ++node) {
      if (!best->on_nodes[node].found) lacking.push_back(node);
    }
    const bool one_odd = lacking.size() == 1 && nodes.size() > 2;
    selection.findings.push_back({.id = "fabric.mixed"_id,
                                  .node = one_odd ? std::optional(nodes[lacking.front()].host) : std::nullopt,
                                  .message = "the nodes do not all have the same fabric: " + describe(hosts_by_best) +
                                             ". " + nodes[lacking.front()].host + " lacks " + best->plugin->name() +
                                             ": " + best->on_nodes[lacking.front()].reason});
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
  const auto detect = [&](const NodeFacts& node, const std::set<std::string>& links_up) {
    const auto expected = expected_of(node, *choice.requirements, plugin.name()).network_gbps;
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
  if (selected == nullptr) return selection;
  selection.plugin = selected->plugin;
  selection.on_nodes = selected->on_nodes;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    Detection& detection = selection.on_nodes[node];
    std::ranges::copy(detection.findings, std::back_inserter(selection.findings));
    if (fabric_class != default_nccl_check().fabric_class) continue;
    std::ranges::move(check_expected_network(registry, selection, nodes[node], detection),
                      std::back_inserter(selection.findings));
  }
  return selection;
}

}  // namespace fabricgate::plan
