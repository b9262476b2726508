#pragma once

#include <functional>

#include "cli/arguments.hpp"
#include "judge/result.hpp"
#include "plugin/registry.hpp"
#include "report/terminal.hpp"

namespace fabricgate {

struct Invocation {
  Arguments arguments;
  Registry registry;
  bool json = false;
  Palette palette;
};

// What a command prints on standard output, and what it exits with.
struct Reply {
  std::string output;
  Verdict verdict = Verdict::pass;
};

struct CliCommand {
  std::string name;  // one word or two
  std::string operands;
  std::string summary;
  std::string example;
  std::vector<std::string> options;  // beyond those that every command has
  std::vector<Option> own_options;   // that no other command has
  std::vector<std::string> formats = {"text", "json"};
  bool saves_result = false;  // under --out
  std::function<Reply(const Invocation&)> perform;
};

CliCommand run_command();
CliCommand detect_command();
CliCommand doctor_command();
CliCommand topo_command();
CliCommand sweep_command();
CliCommand localize_command();
CliCommand audit_command();
CliCommand render_command();
CliCommand cleanup_command();
CliCommand aicr_command();
CliCommand analyze_command();
CliCommand baseline_capture_command();
CliCommand baseline_compare_command();
CliCommand plugins_list_command();
CliCommand plugins_show_command();

// Moves an earlier result.json under --out aside, so that it is never taken for this command's.
void retire_result(const std::string& out);

// Adds the set-up's warnings, saves result.json under --out, and renders the result.
Reply conclude(const Invocation& invocation, Result result);

}  // namespace fabricgate
