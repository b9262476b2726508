#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace fabricgate::judge {

// One line of NCCL's log. Parsing starts at "NCCL INFO" or "NCCL WARN" and works outwards, so a launcher's prefix does
// not matter. Processes that share an output can interrupt each other in the middle of a line.
struct NcclLine {
  std::string_view before;  // a launcher's prefix, or the start of another line that this one interrupted
  std::string_view host;    // may start with the end of the interrupted line; empty if NCCL printed no host
  std::uint64_t process = 0;
  bool warning = false;
  std::string_view text;     // the line from the host name onwards
  std::string_view message;  // the part after "NCCL INFO" or "NCCL WARN"
  std::string_view rest;     // other NCCL lines that interrupted this one; if not empty, `message` is truncated
};

std::optional<NcclLine> parse_nccl_line(std::string_view line);

}  // namespace fabricgate::judge
