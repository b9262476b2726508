// All that a search has seen so far.
#pragma once

#include "model/localization.hpp"
#include "workflow/localize/node_group.hpp"
#include "workflow/localize/nodes/parts.hpp"
#include "workflow/localize/switches/search.hpp"

namespace fabricgate::workflow {

// What goes with a reading.
struct Remark {
  double at_seconds = 0;
  std::string reason;  // why it was not measured
  std::vector<Finding> findings;
  std::optional<search::Node> flapped;  // the node whose link went down meanwhile
};

struct NicHistory {
  std::map<std::string, std::map<std::string, std::uint64_t>> risen;  // by NIC and counter
  std::optional<std::vector<LinkFlap>> flaps;                         // null if no counter of them was read
};

struct Journal {
  NodeGroup node_group;
  search::Field field;
  Layout layout;
  search::Readings readings;
  std::vector<Remark> remarks;        // one for each reading
  std::vector<NicHistory> nics;       // one for each node
  std::optional<CheckResult> sample;  // the fastest pair's, for its transport and versions
  int rounds = 0;
  int further_rounds = 0;
  int soak_rounds = 0;
  std::optional<double> soak_seconds;
  bool staged = false;
  std::optional<Finding> cut_short;  // set until the search has ended by itself

  // Host memory is shared with whatever else runs there, so it takes a wide margin.
  search::AloneMargin alone_margin() const { return node_group.check->engine == Engine::host ? 0.6 : 0.2; }
};

}  // namespace fabricgate::workflow
