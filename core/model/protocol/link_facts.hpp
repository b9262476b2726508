// What an agent reads about the health of its node's links. Unlike NodeFacts, this changes from moment to moment.
#pragma once

#include <optional>
#include <vector>

#include "model/protocol/counters.hpp"

namespace fabricgate::inline model {

struct LinkQuery {
  std::vector<std::string> counters;  // patterns for their names
  bool cables = false;                // run mlxlink or mstlink
  bool kernel_log = false;
  FABRICGATE_FIELDS(counters, cables, kernel_log)
};

// An Xid or SXid line in the kernel's log.
struct KernelEvent {
  std::string type;  // "Xid" for a GPU, or "SXid" for an NVSwitch
  int code = 0;
  std::string pci;
  std::optional<bool> fatal;   // null if the line does not say
  std::uint64_t sequence = 0;  // its place in the log
  std::string text;
  FABRICGATE_FIELDS(type, code, pci, fatal, sequence, text)
};

// What mlxlink or mstlink printed about one PCI function.
struct CableOutput {
  std::string pci;
  std::string output;
  std::string failure;  // how the tool failed, if it did; the output may still be usable
  FABRICGATE_FIELDS(pci, output, failure)
};

struct LinkFacts {
  std::string boot_id;
  std::optional<double> uptime_seconds;
  std::vector<PortCounters> counters;
  std::vector<CableOutput> cables;
  // The latest line for each device and code. Null if the log cannot be read.
  std::optional<std::vector<KernelEvent>> kernel_events;
  FABRICGATE_FIELDS(boot_id, uptime_seconds, counters, cables, kernel_events)
};

}  // namespace fabricgate::inline model
