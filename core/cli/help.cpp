#include "cli/help.hpp"

#include <fmt/format.h>

#include "base/install.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"

namespace fabricgate::cli {

std::string overview() {
  std::string text =
      "fabricgate checks that a GPU cluster's network carries its traffic at the right speed, and finds what to "
      "repair.\n\n"
      "Usage: fabricgate COMMAND [OPTIONS]\n";
  for (const CommandGroup& group : command_groups()) {
    text += "\n" + group.title + ":\n";
    for (const CliCommand& command : group.commands)
      text += fmt::format("  {:<18} {}\n", command.name, command.summary);
  }
  return text + "\nEach command has a --help.\nExit status: 0 pass, 1 fail, 3 inconclusive, 4 bad input or set-up.\n";
}

std::string help(const CliCommand& command) {
  return fmt::format("{}.\n\nUsage: fabricgate {} [OPTIONS]{}\n\n{}\nExample:\n  {}\n", command.summary, command.name,
                     command.operands.empty() ? "" : " " + command.operands, describe_options(options_of(command)),
                     command.example);
}

std::string version_line() {
  return fmt::format("fabricgate {}, plugin ABI {}, engines: host, nccl\n", version(), FABRICGATE_ABI_VERSION);
}

}  // namespace fabricgate::cli
