// What `localize` adds to a result. Its field names are a contract.
#pragma once

#include "fabricgate/switch.hpp"
#include "model/result.hpp"

namespace fabricgate::inline model {

enum class TrialPurpose {
  node,      // a pair, to class its nodes
  rail,      // a pair on one NIC each, to find a faulty node's NIC
  alone,     // one node, with no network
  leaf,      // a pair under one leaf, on one rail
  uplink,    // a pair under two leaves
  together,  // all the healthy nodes
  soak,
};
constexpr std::array<std::string_view, 7> spellings(TrialPurpose) {
  return {"node", "rail", "alone", "leaf", "uplink", "together", "soak"};
}

enum class TrialOutcome {
  measured,  // over the intended fabric, with the right sums
  failed,    // a crash, a hang, a wrong sum, another transport, or a node that is unfit to run
  unsure,    // it shows nothing either way, as when its transport was not proven or a node was lost
};
constexpr std::array<std::string_view, 3> spellings(TrialOutcome) {
  return {"measured", "failed", "unsure"};
}

enum class NodePart {
  unknown,
  nic,      // some of its rails, or its only one
  network,  // every one of its several rails, though it is sound alone
  inside,   // it is slow alone too: its GPUs, NVLink or the host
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
  std::string source;  // for reports, as in "topology.conf" or "NVLink cliques"
  std::vector<Switch> switches;
  FABRICGATE_FIELDS(source, switches)
};

struct RailResult {
  std::string nic;
  std::optional<std::string> pci;
  std::optional<double> busbw_gbs;
  std::optional<double> healthy_gbs;
  std::optional<bool> slow;
  std::map<std::string, std::uint64_t> counters;  // those that rose during the search, and by how much
  FABRICGATE_FIELDS(nic, pci, busbw_gbs, healthy_gbs, slow, counters)
};

struct FaultyNode {
  std::string node;
  std::optional<std::string> nic;  // the worst, if the fault is in some of its NICs
  std::optional<std::string> pci;
  NodePart part = NodePart::unknown;
  bool intermittent = false;
  std::optional<double> busbw_gbs;
  std::vector<std::string> failed_with;  // partners that are known to be good
  std::vector<RailResult> rails;
  std::optional<double> alone_gbs;
  std::optional<double> healthy_alone_gbs;
  std::vector<std::string> ticket;  // lines for the supplier
  FABRICGATE_FIELDS(node, nic, pci, part, intermittent, busbw_gbs, failed_with, rails, alone_gbs, healthy_alone_gbs,
                    ticket)
};

struct Doubt {
  std::string node;
  std::string reason;
  std::string next_test;
  FABRICGATE_FIELDS(node, reason, next_test)
};

struct FaultySwitch {
  SwitchPlace place = SwitchPlace::leaf;
  bool certain = true;
  std::vector<std::string> switches;
  std::optional<std::size_t> rail;
  std::vector<std::string> witnesses;
  std::optional<double> busbw_gbs;
  std::optional<double> expected_gbs;
  std::vector<std::string> ticket;
  FABRICGATE_FIELDS(place, certain, switches, rail, witnesses, busbw_gbs, expected_gbs, ticket)
};

struct TrialResult {
  int round = 0;
  TrialPurpose purpose = TrialPurpose::node;
  std::vector<std::string> nodes;
  std::optional<std::size_t> rail;
  std::optional<TrialOutcome> ending;  // null in a dry run
  std::optional<double> busbw_gbs;
  std::optional<std::string> reason;  // why it was not measured
  FABRICGATE_FIELDS(round, purpose, nodes, rail, ending, busbw_gbs, reason)
};

struct LinkFlap {
  std::string nic;
  double at_seconds = 0;  // since the search began, at the end of the round that saw it
  std::uint64_t count = 0;
  FABRICGATE_FIELDS(nic, at_seconds, count)
};

struct SoakedNode {
  std::string node;
  std::size_t trials = 0;
  std::optional<double> min_gbs;
  std::optional<double> median_gbs;
  std::optional<double> max_gbs;
  std::vector<double> lapses_at_seconds;
  std::optional<std::vector<LinkFlap>> flaps;  // null if no counter of them could be read
  FABRICGATE_FIELDS(node, trials, min_gbs, median_gbs, max_gbs, lapses_at_seconds, flaps)
};

struct Soak {
  double seconds = 0;
  int rounds = 0;
  std::vector<SoakedNode> nodes;
  FABRICGATE_FIELDS(seconds, rounds, nodes)
};

// How a search measured, so that a retest measures alike.
struct Method {
  std::string check;
  std::string fabric;
  std::vector<std::string> nics;
  std::uint64_t bytes = 0;
  std::optional<int> ranks_per_node;
  std::optional<double> floor_gbs;  // unless it was derived, as it then is again
  std::optional<double> soak_seconds;
  FABRICGATE_FIELDS(check, fabric, nics, bytes, ranks_per_node, floor_gbs, soak_seconds)
};

struct Localization {
  int rounds = 0;          // until every node was classed
  int further_rounds = 0;  // that looked for a NIC or a switch
  bool complete = false;
  bool dry_run = false;
  std::vector<std::string> healthy;
  std::vector<FaultyNode> faulty;
  std::vector<std::string> undecided;
  std::vector<Doubt> doubts;  // one for each undecided node
  std::vector<FaultySwitch> switches;
  std::string healthy_list;               // as --nodes takes it
  std::vector<std::string> carried_over;  // that keep their class from the result that --from named
  std::vector<std::string> commands;      // that take the faulty nodes out of service
  std::optional<double> typical_gbs;
  std::optional<double> slow_below_gbs;
  std::optional<Method> method;
  std::optional<Layout> topology;
  std::optional<Soak> soak;
  std::vector<TrialResult> trials;
  std::map<std::string, std::string> expected_by;  // the flags that said what a node must have, for a retest
  FABRICGATE_FIELDS(rounds, further_rounds, complete, dry_run, healthy, faulty, undecided, doubts, switches,
                    healthy_list, carried_over, commands, typical_gbs, slow_below_gbs, method, topology, soak, trials,
                    expected_by)
};

struct Conclusion {
  Result result;
  Localization localization;
};

}  // namespace fabricgate::inline model
