// The state file of `watch` and `preflight`: what the next reading is compared with. It covers one boot of one node.
#pragma once

#include <map>

#include "fabricgate/finding.hpp"
#include "model/protocol/link_facts.hpp"

namespace fabricgate::inline model {

// Events that were seen at about the same time. Times are in Unix seconds.
struct EventTally {
  double at = 0;
  double count = 0;
  FABRICGATE_FIELDS(at, count)
};

struct LinkRecord {
  std::string name;  // this and the next three are as in LinkStatus
  int port = 1;
  std::string nic;
  std::string pci;
  bool was_up = false;  // in any reading
  bool down = false;    // in the last one
  std::optional<double> best_gbps;
  std::optional<int> best_width;
  std::string cable_serial;
  std::map<std::string, std::uint64_t> counters;
  // The events that are still in a rule's window, by "RULE/COUNTER".
  std::map<std::string, std::vector<EventTally>> recent;
  std::map<std::string, std::uint64_t> totals;
  FABRICGATE_FIELDS(name, port, nic, pci, was_up, down, best_gbps, best_width, cable_serial, counters, recent, totals)
};

// A finding about something that happened, which later readings cannot see for themselves.
struct PastFinding {
  double at = 0;
  Finding finding;
  bool pending = false;  // the node could not be drained for it, so the next reading repeats it
  FABRICGATE_FIELDS(at, finding, pending)
};

struct LinkState {
  std::string schema = "fabricgate.state/1";
  std::string host;
  std::string boot_id;
  double at = 0;  // when the reading ended
  std::vector<LinkRecord> links;
  std::map<std::string, int> gpu_widths;  // each GPU's widest PCIe link so far, by address; 0 if it is not known
  // The sequence number after that of the last kernel event. Null if the log has not been read yet.
  std::optional<std::uint64_t> next_kernel_event;
  std::vector<KernelEvent> lasting_events;  // their faults remain until a reboot, even once the log has lost them
  std::vector<PastFinding> past;
  FABRICGATE_FIELDS(schema, host, boot_id, at, links, gpu_widths, next_kernel_event, lasting_events, past)
};

}  // namespace fabricgate::inline model
