#include "base/install.hpp"
#include "cli/options.hpp"
#include "cli/usage/usage.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cli {
namespace {

constexpr const char* exit_status_section = R"(.SH EXIT STATUS
.TP
.B 0
Pass, or success for a command that gives no verdict.
.TP
.B 1
Fail.
.TP
.B 3
Inconclusive: the evidence is not enough.
.TP
.B 4
Bad input or set-up.
)";

constexpr const char* introduction = R"(.SH NAME
fabricgate \- check that a GPU cluster's fabric carries its traffic, at the speed that it should
.SH SYNOPSIS
.B fabricgate
.I COMMAND
.RI [ OPTIONS ]
.br
.B fabricgate \-\-help
.br
.B fabricgate \-\-version
.SH DESCRIPTION
.B fabricgate
runs an all-reduce or another collective through a cluster's fabric, or reads the log of one.
It checks the transport and the speed, and says what to repair.
It never passes without evidence.
.PP
.B \-\-version
prints the version, the plugin ABI and the engines that are built in.
.SH COMMANDS
)";

constexpr const char* surroundings = R"(.SH ENVIRONMENT
.TP
.B AICR_NCCL_FABRIC
The fabric to test, unless \fB\-\-fabric\fR names one.
.TP
.B FABRICGATE_PLUGIN_PATH
Extra folders of plugins, separated by colons.
.TP
.B FABRICGATE_PLATFORMS
Files of your own platforms, GPUs and NICs, separated by colons.
.SH FILES
These paths are relative to the install prefix, the folder that holds \fIbin\fR.
.TP
.I lib/fabricgate/
The plugins, and the agents for other architectures.
.TP
.I share/fabricgate/
Recipes, profiles and examples.
.TP
.I share/doc/fabricgate/
The manual.
)";

// Escapes text, so that roff never reads it as a command, and so that examples copied from the page work in a shell.
std::string roff(std::string_view text) {
  static const std::map<char, std::string> escapes{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"}, {'`', "\\(ga"},
                                                   {'"', "\\(dq"}, {'~', "\\(ti"}, {'^', "\\(ha"},  {'\n', " "}};
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) escaped += escapes.contains(letter) ? escapes.at(letter) : std::string(1, letter);
  return escaped;
}

std::string bold(const std::string& text) {
  return "\\fB" + roff(text) + "\\fR";
}

std::string italic_after_space(const std::string& text) {
  return text.empty() ? "" : " \\fI" + roff(text) + "\\fR";
}

std::string entry(const std::string& term, const std::string& meaning) {
  return ".TP\n" + term + "\n" + roff(meaning) + "\n";
}

// Hyphenation is off, because it would break flags and paths.
std::string heading(std::string name, const std::string& date) {
  for (char& letter : name) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return ".TH " + roff(name) + " 1 " + date + " \"fabricgate " + version() + "\" \"fabricgate manual\"\n.nh\n.ad l\n";
}

}  // namespace

std::string page_name(const CliCommand& command) {
  return "fabricgate-" + join(split(command.name, " "), "-");
}

std::string overview_page(const Commands& commands, const std::string& date) {
  std::string page = heading("fabricgate", date) + introduction;
  for (const CliCommand& command : commands) {
    page += entry(bold(command.name), command.summary + ".");
    page += "See " + bold(page_name(command)) + "(1).\n";
  }
  return page + exit_status_section + surroundings;
}

std::string command_page(const CliCommand& command, const std::string& date) {
  std::string page = heading(page_name(command), date);
  page += ".SH NAME\n" + roff(page_name(command)) + " \\- " + roff(command.summary) + "\n";
  page += ".SH SYNOPSIS\n" + bold("fabricgate " + command.name) + " [\\fIOPTIONS\\fR]";
  page += italic_after_space(command.operands) + "\n.SH OPTIONS\n";
  for (const Option& option : options_of(command)) {
    page += entry(bold("--" + option.name) + italic_after_space(option.value),
                  option.help + (option.repeats ? " (may be repeated)" : ""));
  }
  page += exit_status_section;
  return page + ".SH EXAMPLES\n" + roff(command.example) + "\n.SH SEE ALSO\n" + bold("fabricgate") + "(1)\n";
}

}  // namespace fabricgate::cli
