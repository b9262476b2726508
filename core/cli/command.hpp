#pragma once

#include <chrono>
#include <functional>

#include "cli/arguments.hpp"
#include "config/plugins/registry.hpp"
#include "model/result.hpp"
#include "report/names.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::cli {

struct Invocation {
  Arguments arguments;
  config::Registry registry;
  bool json = false;  // every format but text is made from the JSON
  report::Palette palette;
  Provenance provenance;
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();

  // Adds the set-up's warnings, and what made the result.
  void sign(Result& result) const;
};

// What a command prints on standard output, and what it exits with.
struct Reply {
  std::string output;
  Verdict verdict = Verdict::pass;
  bool rendered = false;  // it is in the format that was asked for, whatever that is
};

struct CliCommand {
  std::string name;  // one word or two
  std::string operands;
  std::string summary;
  std::string example;
  std::vector<std::string> options;  // beyond those that every command has
  std::vector<Option> own_options;   // that no other command has
  std::vector<std::string> formats = report::format_names();
  bool loads_plugins = true;
  bool saves_result = false;  // under --out
  std::function<Reply(const Invocation&)> perform;
};

// The command line and the variables that steer it, with whatever looks like a secret left out.
Provenance provenance_of(const std::vector<std::string>& words);

// Moves an earlier result.json under --out aside, so that it is never taken for this command's.
void retire_result(const std::string& out);

// Adds the set-up's warnings, saves result.json under --out, and renders the result.
Reply conclude(const Invocation& invocation, Result result);

}  // namespace fabricgate::cli
