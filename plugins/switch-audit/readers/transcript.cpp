#include "transcript.hpp"

#include <array>

#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

Words words_of(std::string_view text) {
  return split(lower(text), " \t:=|,.;()[]\"'_-");
}

std::optional<bool> state_of(const Words& words) {
  if (has_any(words, {"disabled", "inactive", "off", "false"})) return false;
  if (has_any(words, {"enabled"})) return !has_any(words, {"not", "no", "isn", "never"});
  if (words.empty()) return std::nullopt;
  if (words.back() == "disable") return false;
  if (has_any({words.back()}, {"enable", "on", "true", "active"})) return !has(words, "not");
  return std::nullopt;
}

// Whether the line says that a reboot is pending, as in "enabled (reboot required)" or "Pending reboot: yes".
bool awaits_reboot(const Words& words) {
  if (has_any(words, {"no", "not", "none", "false"})) return false;
  return has(words, "pending") ||
         (has_any(words, {"reboot", "restart", "reload"}) &&
          has_any(words, {"required", "requires", "require", "needed", "needs", "need", "next", "please", "effect"}));
}

// Ranks a line: 2 if it names the feature, 1 if it gives only a state, 0 if it is about a port or something else.
int relevance(ShowCommand shown, const Words& words) {
  static constexpr auto plain =
      std::to_array<std::string_view>({"state",    "status",   "global",  "is",    "not",  "currently", "enabled",
                                       "disabled", "enable",   "disable", "on",    "off",  "true",      "false",
                                       "active",   "inactive", "mode",    "admin", "oper", "feature",   "operational"});
  const bool named =
      shown == ShowCommand::doroce ? has_any(words, {"doroce", "roce"}) : has_any(words, {"ar", "adaptive"});
  const auto is_port = [](const std::string& word) { return word.starts_with("eth") || word.starts_with("port"); };
  if (named) return std::ranges::any_of(words, is_port) ? 0 : 2;
  return std::ranges::all_of(words, [](const std::string& word) { return has(plain, word); }) ? 1 : 0;
}

}  // namespace

std::optional<Prompt> split_prompt(std::string_view line) {
  const std::size_t end = line.find_first_of("#$> \t");
  if (end == std::string_view::npos || line[end] == ' ' || line[end] == '\t') return std::nullopt;
  Prompt prompt{.host = line.substr(0, end), .command = trim(line.substr(end + 1))};
  if (const std::size_t open = prompt.host.find('('); open != std::string_view::npos && prompt.host.ends_with(')')) {
    prompt.mode = prompt.host.substr(open + 1, prompt.host.size() - open - 2);
    prompt.host = prompt.host.substr(0, open);
  }
  if (const std::size_t at = prompt.host.find('@'); at != std::string_view::npos) prompt.host.remove_prefix(at + 1);
  prompt.host = prompt.host.substr(0, prompt.host.find(':'));
  if (!is_host_name(prompt.host)) return std::nullopt;
  const auto begins = [&](std::string_view pattern) { return matches(pattern, prompt.command); };
  if (matches("conf*", prompt.mode) ||
      std::ranges::any_of(std::array{"show *", "sudo *", "configure*", "conf t*", "vtysh*"}, begins))
    return prompt;
  prompt.host = {};
  const bool spaced = end + 1 == line.size() || line[end + 1] == ' ';
  return spaced ? std::optional(prompt) : std::nullopt;
}

ShowCommand show_command_in(std::string_view command) {
  Words words = split(lower(command), " \t");
  if (!words.empty() && (words[0] == "sudo" || words[0] == "do")) words.erase(words.begin());
  if (words.size() < 2 || words[0] != "show" || words[1].starts_with("run") || words[1].starts_with("start"))
    return ShowCommand::nothing;
  if (words[1] == "doroce") return ShowCommand::doroce;
  return words[1] == "ar" && words.size() > 2 && words[2].starts_with("conf") ? ShowCommand::adaptive_routing
                                                                              : ShowCommand::other;
}

ShowCommand show_command_of_file(const std::string& path) {
  const Words words = words_of(path.substr(path.rfind('/') + 1));
  if (has(words, "doroce")) return ShowCommand::doroce;
  return has(words, "ar") ? ShowCommand::adaptive_routing : ShowCommand::nothing;
}

std::optional<bool> read_state(ShowCommand shown, const std::vector<std::string_view>& lines) {
  std::optional<bool> state;
  int best = 1;
  bool waits = false;
  for (const std::string_view line : lines) {
    const Words words = words_of(line);
    // Skip errors, and statements about the future such as "AR will be enabled after a reboot".
    if (has_any(words, {"error", "usage", "will", "after", "if", "must", "cannot"})) continue;
    waits = waits || awaits_reboot(words);
    const auto said = state_of(words);
    const int rank = relevance(shown, words);
    if (!said || rank < best) continue;
    state = *said && (rank > best || state.value_or(true));
    best = rank;
  }
  return state && waits ? std::optional(false) : state;
}

}  // namespace switch_audit
