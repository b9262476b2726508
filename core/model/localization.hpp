// What `localize` adds to a result. The field names are public JSON: never rename or remove one.
#pragma once

#include "fabricgate/switch.hpp"
#include "model/result.hpp"

namespace fabricgate::inline model {

// A trial is one measurement on some of the nodes.
enum class TrialPurpose {
  node,      // a pair, to decide whether its nodes are healthy
  rail,      // a pair on one NIC each, to find which NIC of a faulty node is at fault
  alone,     // one node, with no network
  leaf,      // a pair under one leaf, on one rail
  uplink,    // a pair under two different leaves, to test their uplinks
  together,  // all the healthy nodes
  soak,      // a pair in a long run of changing pairs (--soak)
};
constexpr std::array<std::string_view, 7> spellings(TrialPurpose) {
  return {"node", "rail", "alone", "leaf", "uplink", "together", "soak"};
}

enum class TrialOutcome {
  measured,  // the trial ran over the intended fabric, and the sums were correct
  failed,    // a crash, a hang, a wrong sum, the wrong transport, or a node that was not ready to run
  unsure,    // no evidence either way: for example, the transport was not proven or a node was lost
};
constexpr std::array<std::string_view, 3> spellings(TrialOutcome) {
  return {"measured", "failed", "unsure"};
}

// Where in a faulty node the fault lies.
enum class NodePart {
  unknown,
  nic,      // some of the node's NICs, or its only NIC
  network,  // all of its NICs, although the node is healthy when tested alone
  inside,   // its GPUs, NVLink or host, because the node is also slow when tested alone
};
constexpr std::array<std::string_view, 4> spellings(NodePart) {
  return {"unknown", "nic", "network", "inside"};
}

enum class SwitchPlace { leaf, rail, uplink, fabric };
constexpr std::array<std::string_view, 4> spellings(SwitchPlace) {
  return {"leaf", "rail", "uplink", "fabric"};
}

// The switches that the nodes are connected to.
struct Layout {
  std::string source;  // where the layout came from, for reports, as in "topology.conf" or "NVLink cliques"
  std::vector<Switch> switches;
  FABRICGATE_FIELDS(source, switches)
};

// The settings of a `localize` search, saved so that a retest (--from) measures in the same way.
struct Method {
  std::string check;
  std::string fabric;
  std::vector<std::string> nics;
  std::uint64_t bytes = 0;
  std::optional<int> ranks_per_node;
  std::optional<double> floor_gbs;  // null for a derived floor, which a retest derives again
  std::optional<double> soak_seconds;
  std::optional<std::string> algorithm;  // the NCCL_ALGO that the pairs ran with; null if NCCL chose
  bool gpudirect = false;                // the fastest pair used GPUDirect RDMA
  bool cross_rail = false;
  std::optional<int> lanes;  // as stated; null if the ranks chose
  FABRICGATE_FIELDS(check, fabric, nics, bytes, ranks_per_node, floor_gbs, soak_seconds, algorithm, gpudirect,
                    cross_rail, lanes)
};

struct UsedNic {
  std::string name;  // empty for a NIC that the node lacked, or whose name is not known
  std::optional<int> port;
  std::optional<std::string> pci;
  bool suspect = true;  // the fault may be in this NIC, or in the network behind it
  FABRICGATE_FIELDS(name, port, pci, suspect)
  bool operator==(const UsedNic&) const = default;
};

// The conditions in which a fault or a doubt arose. A retest (--from) clears it only by passing in such conditions.
struct Conditions {
  Method method;
  std::vector<UsedNic> nics;             // of the node; for a switch or a path, of its first node
  std::optional<double> slow_below_gbs;  // null if speed was not in question
  bool needs_soak = false;               // the fault came and went, so a few passes do not show that it is gone
  std::optional<std::string> partner;    // the one other node that may have caused it
  FABRICGATE_FIELDS(method, nics, slow_below_gbs, needs_soak, partner)
};

// How one NIC of a faulty node did when it was tested by itself.
struct RailResult {
  std::string nic;
  std::optional<std::string> pci;
  std::optional<double> busbw_gbs;
  std::optional<double> healthy_gbs;
  std::optional<bool> slow;
  std::map<std::string, std::uint64_t> counters;  // the counters that rose during the search, and by how much
  FABRICGATE_FIELDS(nic, pci, busbw_gbs, healthy_gbs, slow, counters)
};

// What a supplier needs in order to act on a faulty node. A text that could not be read is empty.
struct Repair {
  static constexpr const char* unknown_part = "whole node";

  std::string part;    // as in "NIC mlx5_1" or "GPUs or NVLink"
  std::string cause;   // what is wrong with it, as a lower-case clause
  std::string action;  // as a sentence
  std::string node_serial;
  std::string serial;  // of the part
  std::string guid;
  std::string switch_port;
  FABRICGATE_FIELDS(part, cause, action, node_serial, serial, guid, switch_port)
};

struct FaultyNode {
  std::string node;
  std::optional<std::string> nic;  // the slowest NIC, if only some of the node's NICs are faulty
  std::optional<std::string> pci;
  NodePart part = NodePart::unknown;
  bool intermittent = false;
  std::optional<double> busbw_gbs;
  std::vector<std::string> failed_with;  // the healthy partners that this node failed with
  std::vector<RailResult> rails;
  std::optional<double> alone_gbs;          // this node's busbw with no network
  std::optional<double> healthy_alone_gbs;  // a healthy node's busbw in the same test
  std::vector<std::string> ticket;          // the lines of a repair ticket for the supplier
  std::vector<Conditions> found_with;       // one for each kind of test that found the fault, newest first
  std::optional<Repair> repair;             // null in a result that predates the field
  FABRICGATE_FIELDS(node, nic, pci, part, intermittent, busbw_gbs, failed_with, rails, alone_gbs, healthy_alone_gbs,
                    ticket, found_with, repair)
};

// Why a node is undecided, and the test that would decide it.
struct Doubt {
  std::string node;
  std::string reason;
  std::string next_test;
  std::vector<Conditions> found_with;
  FABRICGATE_FIELDS(node, reason, next_test, found_with)
};

struct FaultySwitch {
  SwitchPlace place = SwitchPlace::leaf;
  bool certain = true;  // false if the switch is only a suspect
  std::vector<std::string> switches;
  std::optional<std::size_t> rail;
  std::vector<std::string> witnesses;  // the nodes to include in a retest of this fault
  std::optional<double> busbw_gbs;
  std::optional<double> expected_gbs;
  std::vector<std::string> ticket;
  std::vector<Conditions> found_with;
  FABRICGATE_FIELDS(place, certain, switches, rail, witnesses, busbw_gbs, expected_gbs, ticket, found_with)
};

// Two healthy nodes that fail together, and that no group explains.
struct FailingPath {
  std::vector<std::string> nodes;
  std::vector<Conditions> found_with;
  std::optional<double> busbw_gbs;  // their best figure; null if they gave none
  bool certain = true;              // false if the search stopped before it had run the pair again
  FABRICGATE_FIELDS(nodes, found_with, busbw_gbs, certain)
};

struct TrialResult {
  int round = 0;
  TrialPurpose purpose = TrialPurpose::node;
  std::vector<std::string> nodes;
  std::optional<std::size_t> rail;
  std::optional<TrialOutcome> ending;  // null in a dry run
  std::optional<double> busbw_gbs;
  std::optional<std::string> reason;  // why the trial gave no measurement
  std::optional<std::string> stage;   // from `accept`
  std::optional<std::string> check;   // null for the check in `method`
  std::optional<double> latency_us;   // set, and `busbw_gbs` is not, if the trial measured latency
  std::optional<std::string> source;  // from `analyze`: the log
  FABRICGATE_FIELDS(round, purpose, nodes, rail, ending, busbw_gbs, reason, stage, check, latency_us, source)
};

struct LinkFlap {
  std::string nic;
  double at_seconds = 0;  // from the start of the search to the end of the round in which the link flapped
  std::uint64_t count = 0;
  FABRICGATE_FIELDS(nic, at_seconds, count)
};

struct SoakedNode {
  std::string node;
  std::size_t trials = 0;
  std::optional<double> min_gbs;
  std::optional<double> median_gbs;
  std::optional<double> max_gbs;
  std::vector<double> lapses_at_seconds;       // when the node's slow or failed trials happened
  std::optional<std::vector<LinkFlap>> flaps;  // null if no link-flap counter could be read
  FABRICGATE_FIELDS(node, trials, min_gbs, median_gbs, max_gbs, lapses_at_seconds, flaps)
};

struct Soak {
  double seconds = 0;
  int rounds = 0;
  std::vector<SoakedNode> nodes;
  FABRICGATE_FIELDS(seconds, rounds, nodes)
};

struct Localization {
  int rounds = 0;          // the number of rounds that it took to classify the nodes
  int further_rounds = 0;  // the number of later rounds, which looked for a faulty NIC or switch
  bool complete = false;
  bool dry_run = false;
  std::vector<std::string> healthy;
  std::vector<FaultyNode> faulty;
  std::vector<std::string> undecided;
  std::vector<Doubt> doubts;  // one for each undecided node
  std::vector<FaultySwitch> switches;
  std::vector<FailingPath> paths;
  std::string healthy_list;               // the healthy nodes, in the syntax of --nodes
  std::vector<std::string> carried_over;  // nodes that keep their classification from the --from result
  std::vector<std::string> commands;      // shell commands that take the faulty nodes out of service
  std::optional<double> typical_gbs;      // the busbw of a healthy pair
  std::optional<double> slow_below_gbs;   // the threshold below which a pair is slow
  std::optional<Method> method;
  std::optional<Layout> topology;
  std::optional<Soak> soak;
  std::vector<TrialResult> trials;
  std::map<std::string, std::string> expected_by;  // flags that set the nodes' requirements, for a retest
  // Sets of nodes that are fast within and slow between. Empty if there is only one.
  std::vector<std::vector<std::string>> groups;
  std::optional<double> between_groups_gbs;  // the median of the pairs that span two groups; null if they all failed
  std::uint64_t pairs_tried = 0;             // different pairs of nodes, on all their NICs
  std::uint64_t pairs_possible = 0;
  std::vector<std::string> drained;  // the faulty or retested nodes that are out of service with our reason
  std::vector<std::string> resumed;  // the nodes that --drain put back
  FABRICGATE_FIELDS(rounds, further_rounds, complete, dry_run, healthy, faulty, undecided, doubts, switches, paths,
                    healthy_list, carried_over, commands, typical_gbs, slow_below_gbs, method, topology, soak, trials,
                    expected_by, groups, between_groups_gbs, pairs_tried, pairs_possible, drained, resumed)
};

struct Conclusion {
  Result result = Result();  // Document::result explains the initializer
  Localization localization;
};

}  // namespace fabricgate::inline model
