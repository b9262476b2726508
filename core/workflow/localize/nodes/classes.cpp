// Each node's class, with the reason where the evidence does not decide it.
#include "workflow/localize/nodes/evidence.hpp"

namespace fabricgate::workflow::search {
namespace {

constexpr std::size_t nodes_to_blame_a_leaf = 3;

struct Doubt {
  const char* why;
  const char* next_test;
};

Doubt doubt_without_failures(const Evidence& evidence, const Record& record, bool alone) {
  if (record.passes > 0) return {"it passed only once", "Run it again with a healthy node."};
  if (record.unsure > 0) {
    return {"none of its runs showed anything either way",
            "Run it with a healthy node, and see why that run gives no proven measurement."};
  }
  if (alone) return {"there is no other node that it can be paired with", "Run it with two healthy nodes."};
  return {evidence.rounds == 0 ? "it has not been tested yet" : "it has not had a partner yet",
          "Run it with two healthy nodes."};
}

Doubt doubt_after_failures(const Evidence& evidence, Node node) {
  const Record& record = evidence.records[node];
  const Group& group = evidence.group_of(node);
  if (group.failing && group.nodes.size() >= nodes_to_blame_a_leaf) {
    return {"every node under its leaf fails, which points to the switch",
            "Check the switch, or move this node to a sound one, and test it again."};
  }
  if (record.passes > 0) {
    return {"it passed some runs and failed others", "Repeat the search with --soak, to see how often it fails."};
  }
  const auto over_unproven_uplink = [&](const Meeting& meeting) {
    return meeting.failed() && evidence.records[meeting.partner].good &&
           !evidence.path_is_proven(node, meeting.partner);
  };
  if (record.count(over_unproven_uplink) > 0) {
    return {"it failed with nodes under other leaves, so the fault may be the node's or a switch's",
            "Move it to a sound switch, or put a healthy node under its own, and test it again."};
  }
  if (record.accusers == 0) {
    return {"it failed only with partners that are not known to be good, so the search cannot tell which is at fault",
            "Run it with two healthy nodes, one at a time."};
  }
  if (record.accusers == 1) {
    return {"it failed with only one partner that is known to be good", "Run it with a second healthy node."};
  }
  if (evidence.open_side(node)) {
    return {"its good partners may all be beyond one slow link",
            "Give a topology, or run it with a healthy node on the same switch."};
  }
  if (!evidence.yardstick->of_majority) {
    return {"it is far slower than some nodes, but those are fewer than half of the fleet",
            "Repeat the search with a floor, which tells slow nodes from fast ones."};
  }
  return {"it is slow by no more than the readings vary", "Repeat the search with a larger size, on a quiet fabric."};
}

Doubt doubt_of(const Evidence& evidence, const Member& member, Node node) {
  const Record& record = evidence.records[node];
  if (!member.present) return {"it did not answer, or could not take part", "Bring it back, and test it again."};
  if (evidence.all_slow && record.best_gbs) {
    if (*record.best_gbs < evidence.yardstick->fleet_bound_gbs) {
      return {"the whole fleet is below the floor, and its pairs were slower still",
              "Mend what slows the whole fleet, and test it again."};
    }
    return {"the whole fleet is alike and below the floor",
            "Check the floor and what the nodes share, such as their settings and switches, and test them again."};
  }
  if (record.failures > 0) return doubt_after_failures(evidence, node);
  const Group& group = evidence.group_of(node);
  return doubt_without_failures(evidence, record, group.whole_domain && group.nodes.size() == 1);
}

Standing standing_of(const Evidence& evidence, const Member& member, Node node) {
  const Record& record = evidence.records[node];
  Standing standing;
  standing.health = record.health;
  standing.busbw_gbs = record.best_gbs;
  if (record.health == Health::faulty) {
    for (const auto& meeting : record.meetings) {
      if (evidence.accuses(meeting)) standing.against.push_back(meeting.reading);
    }
  } else if (record.health == Health::undecided) {
    const Doubt doubt = doubt_of(evidence, member, node);
    standing.doubt = doubt.why;
    standing.next_test = doubt.next_test;
  }
  return standing;
}

}  // namespace

Classes class_nodes(const Field& field, const Readings& readings) {
  const Evidence evidence(field, readings);
  Classes classes;
  classes.all_slow = evidence.all_slow;
  if (evidence.yardstick) classes.level = evidence.yardstick->level;
  classes.nodes.reserve(field.members.size());
  for (Node node = 0; node < field.members.size(); ++node) {
    classes.nodes.push_back(standing_of(evidence, field.members[node], node));
    if (evidence.records[node].health != Health::healthy) continue;
    for (const auto& meeting : evidence.records[node].meetings) {
      if (meeting.on_path && meeting.partner > node && evidence.records[meeting.partner].health == Health::healthy) {
        classes.failing_paths.push_back(meeting.reading);
      }
    }
  }
  std::ranges::sort(classes.failing_paths);
  for (const Group& group : evidence.groups) {
    if (group.failing && group.nodes.size() >= nodes_to_blame_a_leaf &&
        std::ranges::find(classes.failing_leaves, group.leaf) == classes.failing_leaves.end()) {
      classes.failing_leaves.push_back(group.leaf);
    }
  }
  return classes;
}

}  // namespace fabricgate::workflow::search
