#include <filesystem>

#include "base/error.hpp"
#include "base/install.hpp"
#include "base/spelling.hpp"
#include "cli/commands.hpp"
#include "cli/commands/render_request.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "config/plugins/loader.hpp"
#include "fabricgate/text.hpp"
#include "workflow/plugin_check/suite.hpp"
#include "workflow/plugin_check/supervisor.hpp"

namespace fabricgate::cli {
namespace {

namespace fs = std::filesystem;

constexpr double default_seconds = 60;
constexpr double most_seconds = 24 * 3600;

// Renders the plugin's workload in each --as form, as `fabricgate render` would. If the plugin declares no image, a
// placeholder image is used.
void render_every_form(const config::Registry& registry) {
  const Description& fabric = registry.plugins.front().description();
  std::vector<std::string> words{"--fabric", fabric.name, "--num-nodes", "2", "--gpus-per-node", "4"};
  if (fabric.image.reference.empty()) words.emplace_back("--image=localhost/sample");
  const Invocation invocation{{words, options_of(render_command())}, registry};
  std::vector<Finding> notes;
  for (const char* form : {"job", "mpijob", "trainjob", "sbatch"})
    render_workload(read_rendering(invocation, form, notes), form);
}

PluginReport check_file(const std::string& path, double seconds) {
  const std::string whole = fs::absolute(path).string();
  return workflow::conformance::supervise(whole, {{own_program(), "plugins", "check", "--in-process", whole}}, seconds);
}

// Tests the installed plugin called `name`. Looks for a file with that name first, because a broken plugin cannot
// report its name.
PluginReport check_installed(const std::string& name, const std::vector<std::string>& folders, double seconds) {
  const std::string wanted = lower(trim(name));
  std::vector<std::string> files;
  for (const std::string& folder : contains(name, "/") ? std::vector<std::string>() : folders) {
    if (std::error_code error; fs::is_directory(folder, error))
      std::ranges::copy(config::plugin_files(folder), std::back_inserter(files));
  }
  for (const std::string& file : files) {
    if (fs::path(file).stem() == wanted) return check_file(file, seconds);
  }
  std::vector<std::string> known;
  for (const std::string& file : files) {
    PluginReport report = check_file(file, seconds);
    if (report.name == wanted) return report;
    known.push_back(report.name.value_or(fs::path(file).stem()));
  }
  throw Error("input.unreadable"_id,
              "\"" + name + "\" is not a file, a folder or an installed plugin" +
                  (known.empty() ? "" : "; " + suggest(wanted, known)),
              "Give the path of the plugin's .so file.");
}

std::vector<PluginReport> check_operand(const std::string& operand, const config::PluginFolders& search,
                                        double seconds) {
  std::error_code error;
  if (!fs::is_directory(operand, error)) {
    const bool exists = fs::exists(fs::symlink_status(operand, error));
    return {exists ? check_file(operand, seconds) : check_installed(operand, search.folders, seconds)};
  }
  const std::vector<std::string> files = config::plugin_files(operand);
  if (files.empty())
    throw Error("input.empty"_id, "the folder " + operand + " holds no *.so file",
                "Build the plugin, or check the path.");
  std::vector<PluginReport> reports;
  reports.reserve(files.size());
  for (const std::string& file : files) reports.push_back(check_file(file, seconds));
  return reports;
}

Reply perform_plugins_check(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  if (arguments.has("in-process")) {
    if (arguments.operands().size() > 1) refuse_option("in-process", "it takes one file");
    const bool passed = workflow::conformance::run_suite(arguments.operands().front(), render_every_form);
    return {"", passed ? Verdict::pass : Verdict::fail};
  }
  const double seconds = std::min(arguments.seconds("timeout").value_or(default_seconds), most_seconds);
  const config::PluginFolders search = config::plugin_folders(arguments.all("plugin-dir"));
  std::vector<PluginReport> reports;
  for (const std::string& operand : arguments.operands())
    std::ranges::move(check_operand(operand, search, seconds), std::back_inserter(reports));
  Result result = workflow::conformance::result_of(reports);
  result.add(search.warnings);
  return reply_with(invocation, {.result = result, .plugin_reports = reports});
}

}  // namespace

CliCommand plugins_check_command() {
  return {.name = "plugins check",
          .operands = "PATH...",
          .summary = "Test that plugins follow the plugin contract; give files, folders, or names of installed plugins",
          .example = "fabricgate plugins check build/acme.so",
          .own_options = {{"timeout", "TIME", "the time limit for each plugin (default 1m)"},
                          {"in-process", "",
                           "for a debugger: load one plugin file in this process, and print each step as JSON"}},
          .loads_plugins = false,  // the plugin under test may be installed, and may crash as it loads
          .perform = perform_plugins_check};
}

}  // namespace fabricgate::cli
