#include "outputs.hpp"

#include <cerrno>
#include <cstdlib>

#include "fabricgate/text.hpp"

namespace roce::host {
namespace {

using namespace fabricgate;
using Words = std::vector<std::string>;

// Parses one line of the DSCP-to-priority map, such as "prio:3 dscp:31,30,".
void read_mapping(const Words& words, Qos& qos) {
  const auto priority = to_number<int>(words[1]);
  if (!priority || *priority < 0 || *priority > 7) return;
  for (std::size_t index = 3; index < words.size(); ++index) {
    if (const auto dscp = to_number<int>(words[index])) qos.priorities[*dscp] = *priority;
  }
}

std::optional<std::bitset<8>> read_pfc(const Words& words) {
  std::bitset<8> pfc;
  if (words.size() != pfc.size() + 1) return std::nullopt;
  for (std::size_t priority = 0; priority < pfc.size(); ++priority) {
    const std::string& word = words[priority + 1];
    if (word != "0" && word != "1") return std::nullopt;
    pfc[priority] = word == "1";
  }
  return pfc;
}

}  // namespace

Qos parse_mlnx_qos(std::string_view text) {
  Qos qos;
  bool in_pfc = false;
  for (const std::string& line : split(lower(text), "\n")) {
    const Words words = split(line, " \t:,");
    if (words.size() < 2) continue;
    if (line.starts_with("priority trust state")) {
      if (words.back() == "dscp" || words.back() == "pcp") qos.trust = words.back();
    } else if (words.size() > 3 && words[0] == "prio" && words[2] == "dscp") {
      read_mapping(words, qos);
    } else if (line.starts_with("pfc configuration")) {
      in_pfc = true;
    } else if (in_pfc && words[0] == "enabled") {
      qos.pfc = read_pfc(words);
      in_pfc = false;
    }
  }
  return qos;
}

std::optional<std::uint32_t> register_field(std::string_view text, std::string_view name) {
  constexpr std::size_t width = std::string_view("0x00000000").size();  // a shorter value was cut off
  for (const std::string& line : split(text, "\n")) {
    const Words cells = split(line, "|");
    if (cells.size() != 2 || cells[0] != name || cells[1].size() != width || !cells[1].starts_with("0x")) continue;
    const std::string_view digits = std::string_view(cells[1]).substr(2);
    std::uint32_t value = 0;
    if (std::from_chars(digits.begin(), digits.end(), value, 16).ptr == digits.end()) return value;
  }
  return std::nullopt;
}

std::optional<bool> algorithm_enabled(std::string_view text, std::uint32_t slot) {
  const auto value = register_field(text, "value");
  if (!value || *value > 1 || register_field(text, "algo_slot").value_or(slot) != slot) return std::nullopt;
  return *value == 1;
}

ForcedClass parse_forced_class(std::string_view text) {
  constexpr std::string_view prefix = "Global tclass=";
  ForcedClass forced;
  for (const std::string& line : split(text, "\n")) {
    const auto value = line.starts_with(prefix) ? to_number<std::uint8_t>(line.substr(prefix.size())) : std::nullopt;
    if (value) {
      forced.global = *value;
    } else {
      forced.has_rules = true;
    }
  }
  return forced;
}

std::optional<std::string> conf_value(std::string_view text, std::string_view name) {
  // NCCL does not trim white space, so an indented name does not set this variable.
  const std::string lines = "\n" + std::string(text);
  const std::string key = "\n" + std::string(name) + "=";
  const std::size_t found = lines.find(key);
  if (found == std::string::npos) return std::nullopt;
  const std::size_t start = found + key.size();
  return lines.substr(start, lines.find('\n', start) - start);
}

std::optional<std::int64_t> nccl_number(const std::string& text) {
  char* end = nullptr;
  errno = 0;
  const std::int64_t number = std::strtoll(text.c_str(), &end, 0);
  if (errno != 0 || end == text.c_str()) return std::nullopt;
  return number;
}

}  // namespace roce::host
