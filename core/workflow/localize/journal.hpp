// Everything that a search has recorded so far.
#pragma once

#include "model/localization.hpp"
#include "workflow/localize/node_group.hpp"
#include "workflow/localize/nodes/parts.hpp"
#include "workflow/localize/switches/search.hpp"

namespace fabricgate::workflow {

// The details of a reading that the reports need and the planners do not.
struct ReadingDetails {
  double at_seconds = 0;
  std::string reason;  // why the trial gave no measurement
  std::vector<Finding> findings;
  std::optional<search::Node> flapped;  // the node whose link went down during the trial
};

// A NIC that carried traffic in a pair of nodes that was free to use all its NICs.
struct BusyNic {
  UsedNic nic;
  double best_gbs = 0;  // the fastest such pair; 0 if they all failed
};

struct NicHistory {
  std::vector<BusyNic> busy;
  std::map<std::string, std::map<std::string, std::uint64_t>> counter_increases;  // by NIC, then counter name
  std::optional<std::vector<LinkFlap>> flaps;  // null if no link-flap counter could be read
};

struct Journal {
  NodeGroup node_group;
  search::Testbed testbed;
  Layout layout;
  search::Readings readings;
  std::vector<ReadingDetails> details;  // one for each reading
  std::vector<NicHistory> nics;         // one for each node
  std::optional<CheckResult> sample;    // the fastest pair's result, for its transport and versions
  int rounds = 0;
  int further_rounds = 0;
  int soak_rounds = 0;
  std::optional<double> soak_seconds;
  bool staged = false;
  std::optional<Finding> cut_short;  // why the search is incomplete; null once it has finished

  // How far below healthy nodes a node may be when it runs alone, as a fraction. The host engine needs a wide margin,
  // because other processes on the node compete for memory bandwidth.
  static constexpr double host_alone_margin = 0.6;
  static constexpr double gpu_alone_margin = 0.2;

  search::AloneMargin alone_margin() const {
    return node_group.check->engine == Engine::host ? host_alone_margin : gpu_alone_margin;
  }
};

}  // namespace fabricgate::workflow
