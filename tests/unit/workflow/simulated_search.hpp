// Runs the real planners on a made-up fleet, and returns the journal that a search would have kept.
#pragma once

#include <functional>

#include "workflow/localize/conclusion.hpp"
#include "workflow/localize/nic_history.hpp"
#include "workflow/localize/nic_traffic.hpp"
#include "workflow/localize/nodes/soak.hpp"

namespace fabricgate::workflow {

inline const config::Plugin& mock_fabric() {
  const auto describe = [](const char*, std::size_t, const fabricgate_host* host) {
    const std::string_view description = R"({"name": "mock", "class": "net"})";
    host->write(host->context, description.data(), description.size());
    return 0;
  };
  static const config::Plugin fabric({.size = sizeof(fabricgate_plugin), .abi_version = 1, .describe = describe},
                                     "mock.so");
  return fabric;
}

// The nodes are n0, n1 and so on. Each has the NICs eth0 and eth1, and a healthy pair reaches 10 GB/s.
struct SimulatedSearch {
  std::size_t nodes = 6;
  std::size_t leaves = 1;  // node N is under leaf N * leaves / nodes
  int soak_rounds = 0;
  std::set<std::size_t> busy_rails{0, 1};
  std::function<double(const search::Trial&)> speed = [](const search::Trial&) { return 10.0; };
  // The errors of a trial, which is the search's `index`th. With only warnings, the trial is inconclusive.
  std::function<std::vector<Finding>(const search::Trial&, std::size_t index)> errors;
  std::function<bool(const search::Trial&)> cpu_bound = [](const search::Trial&) { return false; };
  std::string check = "host-all-reduce-bw";
  bool cross_rail = false;
  int ranks_per_node = 1;
  std::optional<double> floor_gbs;

  static std::string name(std::size_t node) { return "n" + std::to_string(node); }

  Journal run() const {
    Journal journal = unmeasured();
    const search::Testbed& testbed = journal.testbed;
    const search::Readings& readings = journal.readings;
    while (measure(search::plan_node_round(testbed, readings), journal) ||
           measure(search::plan_cross_check(testbed, readings), journal)) {
    }
    const search::Classes classes = search::classify_nodes(testbed, readings);
    while (measure(search::plan_part_round(testbed, classes, journal.alone_margin(), readings), journal) ||
           measure(search::plan_switch_round(testbed, journal.layout, classes, readings), journal)) {
    }
    if (soak_rounds != 0) journal.soak_seconds = soak_rounds;
    while (journal.soak_rounds < soak_rounds && measure(search::plan_soak_round(testbed, classes, readings), journal))
      ++journal.soak_rounds;
    return journal;
  }

  Journal unmeasured() const {
    Journal journal{.node_group = {.check = find_check(check), .selection = {.plugin = &mock_fabric()}},
                    .testbed = {.floor_gbs = floor_gbs, .rails = 2}};
    journal.node_group.settings.max_bytes = 1024;
    journal.node_group.settings.cross_rail = cross_rail;
    if (floor_gbs) journal.node_group.floor = Floor{.gbs = *floor_gbs, .origin = FloorOrigin::flag};
    journal.testbed.share_of_pair = std::bind_front(share_of_pair, *journal.node_group.check, ranks_per_node);
    journal.sample.emplace();
    for (std::size_t leaf = 0; leaves > 1 && leaf < leaves; ++leaf)
      journal.layout.switches.push_back({.name = "leaf" + std::to_string(leaf)});
    for (std::size_t node = 0; node < nodes; ++node) {
      const std::size_t leaf = node * leaves / nodes;
      if (leaves > 1) journal.layout.switches[leaf].nodes.push_back(name(node));
      journal.testbed.nodes.push_back({.name = name(node), .leaf = leaf});
      journal.node_group.subjects.push_back(
          {.rails = {Nic{.name = "eth0", .pci = "0000:0a:00.0"}, Nic{.name = "eth1", .pci = "0000:0b:00.0"}}});
      journal.nics.emplace_back();
    }
    if (leaves > 1) journal.layout.switches.push_back({.name = "top"});
    for (std::size_t leaf = 0; leaves > 1 && leaf < leaves; ++leaf)
      journal.layout.switches.back().switches.push_back(journal.layout.switches[leaf].name);
    return journal;
  }

  // Returns false if the round is empty.
  bool measure(const search::Round& round, Journal& journal) const {
    if (!round.empty()) ++journal.rounds;
    for (const search::Trial& trial : round) {
      const std::vector<Finding> found = errors ? errors(trial, journal.readings.size()) : std::vector<Finding>();
      const double gbs = found.empty() ? speed(trial) : 0;
      const TrialOutcome unmeasured =
          std::ranges::any_of(found, is_error) ? TrialOutcome::failed : TrialOutcome::unsure;
      journal.readings.push_back({trial, journal.rounds, found.empty() ? TrialOutcome::measured : unmeasured, gbs,
                                  found.empty() && cpu_bound(trial)});
      journal.details.push_back({.findings = found});
      if (trial.rail || trial.nodes.size() != 2) continue;
      for (const search::Node node : trial.nodes) {
        for (const std::size_t rail : busy_rails)
          record_traffic({as_used_nic(*journal.node_group.subjects[node].rails[rail])}, gbs, journal.nics[node]);
      }
    }
    return !round.empty();
  }
};

}  // namespace fabricgate::workflow
