// Classifies each node as healthy, faulty or undecided. For an undecided node, also gives the reason, and a test that
// would decide it.
#include "workflow/localize/nodes/pair_history.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t nodes_to_blame_a_leaf = 3;

struct Doubt {
  const char* why;
  const char* next_test;
};

Doubt doubt_without_failures(const PairHistory& history, const NodeRecord& record, bool alone) {
  if (record.count(&PairRun::slowed_by_cpu) > 0) {
    return {"the node's pairs were slow, but the CPU set their speed, so its network was not judged",
            "Give the ranks more cores, or stop other work on the node. Then test it with --from and this result."};
  }
  if (record.passes > 0) return {"the node passed only once", "Test it again with a healthy node."};
  if (record.unsure > 0) {
    return {"all of the node's trials were inconclusive",
            "Use `fabricgate run` on it and a healthy node, to see why the result is inconclusive."};
  }
  if (alone) return {"there is no other node to pair this node with", "Test it with two healthy nodes."};
  return {history.rounds == 0 ? "the node has not been tested yet" : "the node has not had a partner yet",
          "Test it with two healthy nodes."};
}

Doubt doubt_after_failures(const PairHistory& history, Node node) {
  const NodeRecord& record = history.records[node];
  const LeafGroup& group = history.group_of(node);
  if (group.failing && group.nodes.size() >= nodes_to_blame_a_leaf) {
    return {"every node under the same leaf switch fails, so the switch is the likely cause",
            "Check the switch, or move this node to a healthy switch. Then test the node again."};
  }
  if (record.passes > 0 && record.count([](const PairRun& run) { return run.path_fault; }) == record.failures) {
    return {"the node passed only once, and its failures may be due to a slow link between groups of nodes",
            "Test it again with the node that it passed with."};
  }
  if (record.passes > 0) {
    return {"the node passed some runs and failed others", "Repeat the search with --soak, to see how often it fails."};
  }
  const auto over_unproven_uplink = [&](const PairRun& run) {
    return run.failed() && history.records[run.partner].good && !history.path_is_proven(node, run.partner);
  };
  if (record.count(over_unproven_uplink) > 0) {
    return {"the node failed with nodes under other leaf switches, so the cause may be the node or a switch",
            "Move the node to a healthy switch, or connect a healthy node to its switch. Then test it again."};
  }
  if (record.confirming_partners == 0) {
    return {"the search cannot tell which node is at fault: this one failed only with partners that may be faulty",
            "Test it with two healthy nodes, one at a time."};
  }
  if (record.confirming_partners == 1) {
    return {"the node failed with only one healthy partner, and two are needed to call it faulty",
            "Test it with a second healthy node."};
  }
  if (history.untested_side(node) || history.islands.has_untested_group(node, record.group)) {
    return {"the node may be healthy, with a slow link between it and all the partners that it failed with",
            "Give --topology, or test the node with a healthy node on the same switch."};
  }
  if (!history.thresholds->of_majority) {
    return {"the node is far slower than the fastest nodes, but so is more than half of the fleet",
            "Repeat the search with --min-busbw, to say what a healthy pair must reach."};
  }
  return {"the node is slow, but by so little that noise could explain it",
          "Repeat the search with a larger --max-bytes, while the fabric carries no other traffic."};
}

Doubt doubt_of(const PairHistory& history, const NodeInfo& info, Node node) {
  const NodeRecord& record = history.records[node];
  if (!info.present)
    return {"the node did not answer, or could not take part", "Bring it back online, and test it again."};
  if (history.all_slow && record.best_gbs) {
    if (*record.best_gbs < history.thresholds->fleet_bound_gbs) {
      return {"the whole fleet is below the floor, and this node's pairs were slower than the rest",
              "Fix what slows the whole fleet, then test this node again."};
    }
    return {"all the nodes are equally slow, and below the floor",
            "Check the floor, and what the nodes share, such as settings and switches. Then test them again."};
  }
  if (record.failures > 0) return doubt_after_failures(history, node);
  const LeafGroup& group = history.group_of(node);
  return doubt_without_failures(history, record, group.whole_domain && group.nodes.size() == 1);
}

NodeStatus status_of(const PairHistory& history, const NodeInfo& info, Node node) {
  const NodeRecord& record = history.records[node];
  NodeStatus status;
  status.health = record.health;
  status.busbw_gbs = record.best_gbs;
  if (record.health == Health::faulty) {
    for (const auto& run : record.runs) {
      if (history.confirms_fault(run)) status.failed_readings.push_back(run.reading);
    }
  } else if (record.health == Health::undecided) {
    const Doubt doubt = doubt_of(history, info, node);
    status.reason = doubt.why;
    status.next_test = doubt.next_test;
  }
  return status;
}

// Whether a healthy node's failure is due to the path. A search repeats a failed pair, but saved logs may hold only one
// run of it. One severe failure is enough if both nodes are healthy even though it counted against them.
bool shows_bad_path(const PairHistory& history, const NodeRecord& record, const PairRun& run) {
  if (history.records[run.partner].health != Health::healthy) return false;
  return run.path_fault || (run.own_failure && run.severe && !record.has_passed_with(run.partner));
}

std::vector<std::vector<Node>> healthy_groups(const PairHistory& history) {
  std::vector<std::vector<Node>> all;
  for (std::size_t leaf = 0; leaf < history.groups.size(); ++leaf) {
    std::vector<std::vector<Node>> groups = history.islands.groups_under(leaf);
    for (std::vector<Node>& group : groups)
      std::erase_if(group, [&](Node node) { return history.records[node].health != Health::healthy; });
    std::erase_if(groups, [](const std::vector<Node>& group) { return group.empty(); });
    if (groups.size() > 1) all.insert(all.end(), groups.begin(), groups.end());
  }
  return all;
}

}  // namespace

Classes classify_nodes(const Testbed& testbed, const Readings& readings) {
  const PairHistory history(testbed, readings);
  Classes classes;
  classes.all_slow = history.all_slow;
  classes.failures_beyond_paths = history.islands.failures_beyond_paths();
  if (history.thresholds) classes.level = history.thresholds->level;
  classes.nodes.reserve(testbed.nodes.size());
  for (Node node = 0; node < testbed.nodes.size(); ++node) {
    classes.nodes.push_back(status_of(history, testbed.nodes[node], node));
    if (history.records[node].health != Health::healthy) continue;
    for (const auto& run : history.records[node].runs) {
      if (run.partner > node && shows_bad_path(history, history.records[node], run))
        classes.failing_paths.push_back(run.reading);
    }
  }
  std::ranges::sort(classes.failing_paths);
  classes.groups = healthy_groups(history);
  for (std::size_t group = 0; group < classes.groups.size(); ++group) {
    for (const Node node : classes.groups[group]) classes.nodes[node].group = group;
  }
  for (const LeafGroup& group : history.groups) {
    if (group.failing && group.nodes.size() >= nodes_to_blame_a_leaf &&
        std::ranges::find(classes.failing_leaves, group.leaf) == classes.failing_leaves.end()) {
      classes.failing_leaves.push_back(group.leaf);
    }
  }
  return classes;
}

NodePair ends_of(const Trial& trial) {
  return std::minmax(trial.nodes[0], trial.nodes[1]);
}

std::set<NodePair> failing_pairs(const Classes& classes, const Readings& readings) {
  std::set<NodePair> pairs;
  for (const std::size_t reading : classes.failing_paths) pairs.insert(ends_of(readings[reading].trial));
  return pairs;
}

bool spans_groups(const Classes& classes, NodePair pair) {
  const std::optional<std::size_t>& one = classes.nodes[pair.first].group;
  const std::optional<std::size_t>& other = classes.nodes[pair.second].group;
  return one && other && one != other;
}

}  // namespace fabricgate::workflow::search
