#include <unistd.h>

#include "base/files.hpp"
#include "cli/command.hpp"
#include "report/machine/json_report.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::cli {
namespace {

// Beside text, the warnings go to standard error, so that the listing stays a listing.
Result warn(const Invocation& invocation) {
  Result result;
  invocation.sign(result);
  if (!invocation.json) write_all(STDERR_FILENO, report::text_findings(result, report::palette_for(STDERR_FILENO)));
  return result;
}

Reply list(const Invocation& invocation) {
  const Result result = warn(invocation);
  const std::vector<config::Plugin> plugins = invocation.registry.all();
  return {invocation.json ? report::json_plugin_list(result, plugins) : report::text_plugin_list(plugins)};
}

Reply show(const Invocation& invocation) {
  const std::string& name = invocation.arguments.operands().front();
  const config::Plugin* auditor = invocation.registry.find_auditor(name);
  const config::Plugin& plugin = auditor != nullptr ? *auditor : invocation.registry.find(name, "the command line");
  const Result result = warn(invocation);
  return {invocation.json ? report::json_plugin(result, plugin) : report::text_plugin(plugin)};
}

}  // namespace

CliCommand plugins_list_command() {
  return {.name = "plugins list",
          .summary = "List the plugins that load",
          .example = "fabricgate plugins list --plugin-dir /opt/vendor/plugins",
          .formats = {"text", "json"},
          .perform = list};
}

CliCommand plugins_show_command() {
  return {.name = "plugins show",
          .operands = "NAME",
          .summary = "Print all that a plugin declares",
          .example = "fabricgate plugins show roce",
          .formats = {"text", "json"},
          .perform = show};
}

}  // namespace fabricgate::cli
