// Reads the parts of a saved terminal session that are not configuration: prompts, and the output of `show` commands.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace switch_audit {

struct Prompt {
  std::string_view host;  // empty unless the line is certainly a prompt, because a password can look like one
  std::string_view mode;  // as in "config-if"
  std::string_view command;
};

// Splits a line that starts with a prompt, such as "leaf1(config-if)# mtu 9216", "leaf1# write" or "admin@leaf1:~$ show
// ar config".
std::optional<Prompt> split_prompt(std::string_view line);

enum class ShowCommand { nothing, adaptive_routing, doroce, other };

ShowCommand show_command_in(std::string_view command);
ShowCommand show_command_of_file(const std::string& path);
// Whether the output says that the feature is on. No output from a real switch was available, so this looks for key
// words and assumes no layout.
std::optional<bool> read_state(ShowCommand shown, const std::vector<std::string_view>& lines);

}  // namespace switch_audit
