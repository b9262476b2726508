// Each reader adds one file to the fabric. It returns null, having added nothing, if the file is not of its kind.
#pragma once

#include <stdexcept>

#include "../model/fabric.hpp"

namespace switch_audit {

struct Input {
  const std::string& path;
  std::string_view text;
};

struct ReadResult {
  std::string kind;  // as in "config_db"; empty if it is of this kind, and yet has nothing to check
  std::uint64_t passed_over = 0;
};

// The file is of the reader's kind, but cut short or damaged. The reason has a position, and none of the file's text.
struct DamagedInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// SONiC's config_db.json, and `doctor`'s result.
std::optional<ReadResult> read_json_file(const Input& input, Fabric& fabric);
// The command-line style, FRR's, and saved output of `show ar config` and `show doroce status`, alone or together.
std::optional<ReadResult> read_command_lines(const Input& input, Fabric& fabric);
std::optional<ReadResult> read_lldp(const Input& input, Fabric& fabric);
std::optional<ReadResult> read_cable_plan(const Input& input, Fabric& fabric);

// The device that a file is about, where it does not say: its name less any words for its kind, or else its folder's.
// "leaf1.frr.conf", "leaf1-lldp.txt" and "leaf1/config_db.json" are all leaf1's.
std::string device_of_file(const std::string& path);

// Tries each reader in turn.
ReadResult read_input(const Input& input, Fabric& fabric);

}  // namespace switch_audit
