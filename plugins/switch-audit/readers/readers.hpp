// One reader for each file format. A reader adds the file's contents to the fabric, or returns null and adds nothing if
// the file is in another format.
#pragma once

#include <stdexcept>

#include "../model/fabric.hpp"
#include "dialects.hpp"

namespace switch_audit {

struct Input {
  const std::string& path;
  std::string_view text;
};

struct ReadResult {
  std::string kind;  // as in "config_db"; empty if the file has nothing to check
  std::uint64_t passed_over = 0;
};

// Thrown for a file in the reader's format that is cut short or malformed. The message follows the file's path, as in
// "is cut short at line 3". It must not quote the file, which may hold passwords.
struct DamagedInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// SONiC's config_db.json, and `doctor`'s result.
std::optional<ReadResult> read_json_file(const Input& input, Fabric& fabric);
// Switch CLI commands, FRR configuration, and the output of `show ar config` and `show doroce status`, in any mix.
std::optional<ReadResult> read_command_lines(const Input& input, Syntax syntax, Fabric& fabric);
std::optional<ReadResult> read_lldp(const Input& input, Fabric& fabric);
std::optional<ReadResult> read_cable_plan(const Input& input, Fabric& fabric);

// The device's name for a file that has no hostname: the file's name without words such as "config" or "lldp", or else
// its folder's name. "leaf1.frr.conf", "leaf1-lldp.txt" and "leaf1/config_db.json" all give "leaf1".
std::string device_of_file(const std::string& path);

// Recognises the file's format, and reads it. Throws DamagedInput or OverLimit.
ReadResult read_input(const Input& input, Fabric& fabric);

}  // namespace switch_audit
