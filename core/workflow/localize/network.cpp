#include "workflow/localize/network.hpp"

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/host_list.hpp"
#include "base/statistics.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/conclusion.hpp"

namespace fabricgate::workflow {
namespace {

// Whether the reading says anything about the path between two nodes, on all their NICs.
bool tries_a_pair(const search::Reading& reading) {
  return reading.trial.nodes.size() == 2 && !reading.trial.rail && reading.ending != TrialOutcome::unsure;
}

void count_pairs(const NetworkEvidence& evidence, Localization& found) {
  std::set<search::NodePair> tried;
  for (const search::Reading& reading : evidence.readings) {
    if (tries_a_pair(reading)) tried.insert(search::ends_of(reading.trial));
  }
  found.pairs_tried = tried.size();
  found.pairs_possible = 0;
  std::map<std::size_t, std::uint64_t> earlier_nodes;  // by domain, because no pair spans two
  for (const search::NodeInfo& node : evidence.testbed.nodes) found.pairs_possible += earlier_nodes[node.domain]++;
}

void list_groups(const NetworkEvidence& evidence, Localization& found, Judgement& judgement) {
  constexpr std::size_t most_groups_named = 4;
  const search::Classes& classes = evidence.classes;
  if (classes.groups.empty() || !classes.level) return;
  std::vector<std::string> lists;
  for (const std::vector<search::Node>& group : classes.groups) {
    found.groups.push_back(names_in(evidence.testbed, group));
    if (lists.size() < most_groups_named) lists.push_back(fold_hosts(found.groups.back()));
  }
  if (lists.size() < found.groups.size())
    lists.push_back(fmt::format("and {} more", found.groups.size() - lists.size()));
  std::vector<double> between;
  for (const search::Reading& reading : evidence.readings) {
    if (tries_a_pair(reading) && reading.ending == TrialOutcome::measured &&
        search::spans_groups(classes, search::ends_of(reading.trial)))
      between.push_back(reading.busbw_gbs);
  }
  if (!between.empty()) found.between_groups_gbs = median(between);
  judgement.findings.push_back(
      {.id = "localize.groups"_id,
       .message = fmt::format(
           "the nodes form {} groups: a pair reaches {} GB/s within a group, but {} between groups ({})",
           found.groups.size(), format_figure(classes.level->typical_gbs),
           between.empty() ? "fails" : format_figure(*found.between_groups_gbs) + " GB/s", join(lists, "; "))});
}

void list_bad_paths(const NetworkEvidence& evidence, Localization& found, Judgement& judgement) {
  std::map<search::NodePair, std::vector<const search::Reading*>> paths;
  for (const std::size_t index : evidence.classes.failing_paths) {
    const search::NodePair pair = search::ends_of(evidence.readings[index].trial);
    if (!search::spans_groups(evidence.classes, pair)) paths[pair].push_back(&evidence.readings[index]);
  }
  for (const auto& [pair, runs] : paths) {
    FailingPath& path = found.paths.emplace_back();
    path.nodes = names_in(evidence.testbed, {pair.first, pair.second});
    if (evidence.conditions_of) path.found_with = {evidence.conditions_of(pair.first)};
    for (const search::Reading* run : runs) {
      if (run->ending == TrialOutcome::measured) path.busbw_gbs = std::max(path.busbw_gbs.value_or(0), run->busbw_gbs);
    }
    // Saved logs cannot repeat a pair. A search does, unless it stops early.
    path.certain = runs.size() > 1 || !evidence.conditions_of;
    Finding finding{.id = "localize.path"_id,
                    .message = join(path.nodes, " and ") + " pass with other partners, but " +
                               (path.busbw_gbs ? "reach only " + format_figure(*path.busbw_gbs) + " GB/s" : "fail") +
                               " with each other",
                    .remedy = evidence.has_topology
                                  ? "The fault is in the network between them. Check the links between their switches."
                                  : "The fault is in the network between them. Give --topology to test the switches."};
    if (path.certain) {
      judgement.findings.push_back(std::move(finding));
    } else {
      judgement.doubt(std::move(finding));
    }
  }
}

}  // namespace

void list_network_faults(const NetworkEvidence& evidence, Localization& found, Judgement& judgement) {
  count_pairs(evidence, found);
  list_groups(evidence, found, judgement);
  list_bad_paths(evidence, found, judgement);
}

GroupIndex::GroupIndex(const std::vector<std::vector<std::string>>& groups) {
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const std::string& node : groups[group]) groups_[node] = group;
  }
}

bool GroupIndex::spans(const std::vector<std::string>& nodes) const {
  return nodes.size() == 2 && groups_.contains(nodes[0]) && groups_.contains(nodes[1]) && of(nodes[0]) != of(nodes[1]);
}

}  // namespace fabricgate::workflow
