// The `aicr` command: like `run`, but configured from the mounts and variables of an AICR validator container.
#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/install.hpp"
#include "base/units.hpp"
#include "cli/cluster_options.hpp"
#include "cli/commands.hpp"
#include "cli/commands/run.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "fabricgate/text.hpp"
#include "workflow/aicr/report.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::cli {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kubelet_termination_log = "/dev/termination-log";
constexpr const char* namespace_file = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";
constexpr double cleanup_seconds = 90;
constexpr double most_cleanup_share = 0.25;

std::string variable(const char* name) {
  return std::string(trim(environment_value(name)));
}

[[noreturn]] void refuse_variable(const std::string& name, const std::string& reason) {
  throw Error("input.option"_id, name + ": " + reason,
              "Correct the variable, or the `aicr validate` flag that sets it.");
}

std::string mounted_recipe() {
  for (const char* name : {"AICR_VALIDATION_PATH", "AICR_RECIPE_PATH"}) {
    if (std::string path = variable(name); !path.empty()) return path;
  }
  for (const char* path : {"/data/validation/validation.yaml", "/data/recipe/recipe.yaml"}) {
    if (access(path, F_OK) == 0) return path;
  }
  return "";
}

// The run's time limit. It leaves time to remove the pods before AICR's own timeout ends the container.
std::optional<double> seconds_to_run(const Arguments& arguments) {
  const std::optional<double> own = arguments.seconds("timeout");
  const std::string text = variable("AICR_CHECK_TIMEOUT");
  if (text.empty()) return own;
  const auto whole = parse_seconds(text);
  if (!whole || *whole <= 0) refuse_variable("AICR_CHECK_TIMEOUT", "\"" + text + "\" is not a duration such as 30m0s");
  return std::min(own.value_or(*whole), *whole - std::min(cleanup_seconds, *whole * most_cleanup_share));
}

bool is_image_reference(std::string_view text) {
  const auto alphanumeric = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; };
  const auto fits = [&](char letter) { return alphanumeric(letter) || has(std::string_view("-_./:@"), letter); };
  return std::ranges::all_of(text, fits) && alphanumeric(text.front()) && alphanumeric(text.back()) &&
         !contains(text, "//");
}

// Reads AICR's variables into a map from flag name to value. Each variable is validated separately, so that an error
// can name its variable.
config::Labels cluster_defaults(const std::vector<Option>& options) {
  config::Labels values;
  for (const auto& [flag, name] : {std::pair{"node-selector", "AICR_NODE_SELECTOR"},
                                   {"toleration", "AICR_TOLERATIONS"},
                                   {"image-pull-secret", "AICR_IMAGE_PULL_SECRETS"},
                                   {"image", "AICR_NCCL_RUNTIME_IMAGE"},
                                   {"namespace", "AICR_NAMESPACE"}}) {
    const std::string value = variable(name);
    if (value.empty()) continue;
    try {
      read_cluster_options(Arguments({std::string("--") + flag + "=" + value}, options), config::Recipe());
    } catch (const Error& error) {
      refuse_variable(name, error.what());
    }
    values[flag] = value;
  }
  if (values.contains("image") && !is_image_reference(values["image"]))
    refuse_variable("AICR_NCCL_RUNTIME_IMAGE", "\"" + values["image"] + "\" is not an image reference");
  // AICR's own workers tolerate every taint unless it is told otherwise.
  values.emplace("toleration", "*");
  if (access(namespace_file, R_OK) == 0) values["namespace"] = trim(read_file(namespace_file, 256));
  return values;
}

// AICR's variables supply the flags that were not given. A --recipe is laid over AICR's own, so that AICR's floor
// stays.
Arguments with_aicr_defaults(Arguments arguments, const Check& check) {
  config::Labels defaults = cluster_defaults(options_of(run_command()));
  const bool on_kubernetes = lower(trim(arguments.text("launcher").value_or("kubernetes"))) == "kubernetes";
  if (!on_kubernetes) defaults.clear();
  defaults.insert({{"launcher", "kubernetes"}, {"check", check.name}});
  if (const std::string mounted = mounted_recipe(); !mounted.empty()) {
    Words recipes = arguments.all("recipe");
    recipes.insert(recipes.begin(), mounted);
    arguments = arguments.with_all("recipe", recipes);
  }
  for (const auto& [flag, value] : defaults) {
    if (!arguments.has(flag)) arguments = arguments.with(flag, value);
  }
  const auto seconds = seconds_to_run(arguments);
  return seconds ? arguments.with("timeout", std::to_string(*seconds)) : arguments;
}

// The kubelet mounts the termination log, so write it in place instead of renaming a new file over it. Outside a pod,
// the default file does not exist, and is not created.
void write_termination_log(const Arguments& arguments, const std::string& message) {
  const std::string path = arguments.text("termination-log").value_or(kubelet_termination_log);
  const bool named = arguments.has("termination-log");
  const int file = open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC | (named ? O_CREAT : 0), 0644);
  if (file < 0 ? named || errno != ENOENT : !write_all(file, message))
    write_all(STDERR_FILENO,
              "fabricgate: cannot write " + report::printable(path) + ": " + std::strerror(errno) + "\n");
  if (file >= 0) close(file);
}

Reply perform_aicr(const Invocation& invocation) {
  const std::string& name = invocation.arguments.operands().front();
  const Check* check = find_check(name);
  std::optional<workflow::Threshold> threshold;
  Document document;
  Result& result = document.result;
  try {
    if (check == nullptr)
      throw Error("input.option"_id, unknown_check_message(name), "Correct the catalogue entry's args.");
    const Invocation run{with_aicr_defaults(invocation.arguments, *check), invocation.registry};
    plan::Request request = read_request(run);
    request.recipe.placement.follows_aicr = true;
    threshold = workflow::find_threshold(request.recipe, *check);
    result = perform_run(run, request);
  } catch (const Error& error) {
    workflow::end_with_error(result, error);
  } catch (const std::exception& error) {
    workflow::end_with_error(result, {"internal.error"_id, error.what()});
  }
  finalise_and_save(invocation, document);
  write_termination_log(invocation.arguments, workflow::termination_message(result));
  if (invocation.format != "text") return print_finalised(invocation, document);
  return {workflow::validator_output(result, check, threshold), result.verdict};
}

}  // namespace

CliCommand aicr_command() {
  CliCommand command = run_command();
  command.name = "aicr";
  command.operands = "CHECK";
  command.summary = "Run one check as an AICR validator container";
  command.example = "fabricgate aicr nccl-all-reduce-bw-net --fabric roce";
  std::erase(command.options, "check");
  // No --dry-run, because AICR would take its exit status of 0 for a pass. No --collective, because CHECK names it.
  command.own_options = {{"termination-log", "FILE", "write to this file instead of /dev/termination-log"}};
  command.formats = {"text", "json"};
  command.perform = perform_aicr;
  return command;
}

}  // namespace fabricgate::cli
