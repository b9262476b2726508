#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace fabricgate::judge {

// A line of NCCL's log, found from its "NCCL INFO" or "NCCL WARN" outwards, so that no launcher's prefix matters.
struct NcclLine {
  std::string_view before;  // a prefix, or the piece of another line that this one broke into
  std::string_view host;    // may have that piece's end stuck to its front; empty if the line has no prefix
  std::uint64_t process = 0;
  bool warning = false;
  std::string_view text;     // from the host on
  std::string_view message;  // after the level
  std::string_view rest;     // further NCCL lines that broke into this one, which is then cut short
};

std::optional<NcclLine> parse_nccl_line(std::string_view line);

}  // namespace fabricgate::judge
