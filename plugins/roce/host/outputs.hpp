// Parses the output of mlnx_qos and mlxreg, and the files that set NCCL's traffic class. Unrecognised text gives null.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace roce::host {

struct Qos {
  std::optional<std::string> trust;  // "dscp" or "pcp"
  std::map<int, int> priorities;     // by DSCP
  std::optional<std::bitset<8>> pfc;
};

Qos parse_mlnx_qos(std::string_view text);

// One field of mlxreg's table, by its exact name.
std::optional<std::uint32_t> register_field(std::string_view text, std::string_view name);

// Whether PPCC's answer says that the algorithm in this slot is enabled.
std::optional<bool> algorithm_enabled(std::string_view text, std::uint32_t slot);

// The driver's tc/PORT/traffic_class, which overrides what a program asks for.
struct ForcedClass {
  std::optional<int> global;
  bool has_rules = false;  // the file has other lines, such as a class for particular addresses
};

ForcedClass parse_forced_class(std::string_view text);

// The variable's value in an nccl.conf. As in NCCL, the first line for it wins.
std::optional<std::string> conf_value(std::string_view text, std::string_view name);

// A number as NCCL reads it: decimal, hex or octal, up to the first other character.
std::optional<std::int64_t> nccl_number(const std::string& text);

}  // namespace roce::host
