#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace fabricgate::cli {
namespace {

PluginDeclaration declaration_of(const config::Plugin& plugin) {
  return {.description = plugin.description(), .path = plugin.path(), .abi_version = plugin.abi_version()};
}

Reply list(const Invocation& invocation) {
  std::vector<PluginDeclaration> plugins;
  std::ranges::transform(invocation.registry.all(), std::back_inserter(plugins), declaration_of);
  return reply_with_listing(invocation, {.plugin_list = plugins});
}

Reply show(const Invocation& invocation) {
  const std::string& name = invocation.arguments.operands().front();
  const config::Plugin* other = invocation.registry.find_other(name);
  const config::Plugin& plugin = other != nullptr ? *other : invocation.registry.find(name, "the command line");
  return reply_with_listing(invocation, {.plugin = declaration_of(plugin)});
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
