#pragma once

#include <chrono>
#include <functional>

#include "cli/arguments.hpp"
#include "config/plugins/registry.hpp"
#include "model/stored/document.hpp"
#include "report/names.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::cli {

// One call of a command: its parsed flags, and the plugins that were loaded for it.
struct Invocation {
  Arguments arguments;
  config::Registry registry;
  std::string format = "text";
  report::Palette palette;
  Provenance provenance;
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();

  // Completes a result: adds the warnings from loading plugins, any missing remedies, and the provenance. Then
  // removes any secrets.
  void finalise(Document& document) const;
};

// What a command prints on standard output, and the verdict that sets its exit status.
struct Reply {
  std::string output;
  Verdict verdict = Verdict::error;
};

struct CliCommand {
  std::string name;  // one or two words, such as "run" or "plugins list"
  std::string operands;
  std::string summary;
  std::string example;
  std::vector<std::string> options;  // the shared options that this command accepts; see options.cpp
  std::vector<Option> own_options;   // options that only this command has, or that it describes differently
  std::vector<std::string> formats = report::format_names();
  bool loads_plugins = true;
  bool saves_result = false;  // whether the command saves its result in the --out folder
  bool serves_hooks = false;  // whether --as sets the exit rules, and the text is always one line on standard output
  std::function<Reply(const Invocation&)> perform;
};

// No verdict maps to exit status 2, because AICR reads 2 as a harmless skip.
inline int exit_status(Verdict verdict) {
  return std::array{0, 3, 1, 4}[static_cast<std::size_t>(verdict)];
}

// Records the command line and the environment variables that affect the run. The command line may hold secrets,
// so `redact` the result before it is shown or saved.
Provenance provenance_of(const std::vector<std::string>& words);

}  // namespace fabricgate::cli
