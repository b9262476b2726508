// The completions that a shell can offer for a flag's value, or for a command's operands.
#pragma once

#include "cli/command.hpp"

namespace fabricgate::cli {

struct Values {
  std::vector<std::string> words;
  bool fabrics = false;  // offer fabric names, which the shell gets from `fabricgate plugins list`
  bool files = false;
  bool folders = false;  // offer only folders; ignored if `files` is set
};

Values values_of(const CliCommand& command, const Option& option);
Values operands_of(const CliCommand& command);

// Turns the output of `plugins list` into the fabrics' names. It stops at the blank line before other plugins.
inline constexpr const char* fabric_names_filter = R"(sed -n '/^$/q;2,$s/^\([^ ][^ ]*\) .*/\1/p')";

}  // namespace fabricgate::cli
