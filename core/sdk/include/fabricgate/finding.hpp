#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fabricgate/fields.hpp"

namespace fabricgate {

// A line quoted as evidence, with its file and line number.
struct Quote {
  std::string file;
  std::uint64_t line = 0;
  std::string text;
  FABRICGATE_FIELDS(file, line, text)
};

enum class Severity { error, warning, info };
constexpr std::array<std::string_view, 3> spellings(Severity) {
  return {"error", "warning", "info"};
}
constexpr Severity if_unknown(Severity) {
  return Severity::error;
}

struct Spot {
  std::string node;  // a host or a switch
  std::optional<std::string> device;
  FABRICGATE_FIELDS(node, device)
};

struct Finding {
  std::string id;  // stable, as in "port.down"
  Severity severity = Severity::error;
  std::optional<std::string> node;    // set only when the evidence points at that node
  std::optional<std::string> device;  // the RDMA device's name, where it has one
  std::string message;                // what was seen
  std::string remedy;                 // what to do; if empty, the core takes it from the findings file
  std::vector<Quote> evidence;
  std::vector<std::string> consequences;  // later symptoms that this cause explains
  std::optional<int> check;               // set by the core: an index into the result's checks
  std::vector<Spot> places;               // every place, if one fault was found in several
  FABRICGATE_FIELDS(id, severity, node, device, message, remedy, evidence, consequences, check, places)
};

}  // namespace fabricgate
