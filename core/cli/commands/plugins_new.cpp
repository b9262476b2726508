#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/folder.hpp"
#include "base/install.hpp"
#include "cli/commands.hpp"
#include "config/plugins/name.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_name = 63;  // the template uses the plugin's name for a Kubernetes resource
constexpr std::size_t largest_template = 1U << 20U;

// The files of a new plugin project, as a map from file name to text.
using Project = std::map<std::string, std::string>;

void check_name(const std::string& name, const config::Registry& registry) {
  const auto refuse = [&](const std::string& reason) {
    throw Error("input.option"_id, "\"" + name + "\" cannot name a plugin: " + reason,
                "Choose another name, such as acme-link.");
  };
  if (!config::is_name(name) || name.ends_with('-'))
    refuse("a name is lower-case letters and digits, with dashes between");
  if (name.size() > longest_name) refuse("it is longer than " + std::to_string(longest_name) + " characters");
  if (config::is_reserved(name)) refuse("it is a reserved word");
  const std::vector<config::Plugin> loaded = registry.all();
  const auto twin = std::ranges::find(loaded, name, &config::Plugin::name);
  if (twin != loaded.end()) refuse(twin->path() + " has that name");
}

std::string replaced(std::string text, std::string_view mark, const std::string& name) {
  for (auto at = text.find(mark); at != std::string::npos; at = text.find(mark, at + name.size())) {
    text.replace(at, mark.size(), name);
  }
  return text;
}

Project fill_templates(const std::string& name) {
  const std::string folder = installed("share/fabricgate/templates/plugin");
  Project project;
  for (const std::string& path : list_folder(folder).files) {
    if (!path.ends_with(".in")) continue;
    project[replaced(fs::path(path).stem(), "NAME", name)] =
        replaced(read_file(path, largest_template), "@NAME@", name);
  }
  if (project.empty()) throw Error("input.unreadable"_id, folder + " holds no templates", "Install fabricgate again.");
  return project;
}

// Writes all the files or none, and never overwrites an existing file.
void write_project(const Project& project, const fs::path& folder) {
  make_folder(folder);
  std::vector<fs::path> made;
  for (const auto& [name, text] : project) {
    const fs::path path = folder / name;
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int failure = file >= 0 && write_all(file, text) ? 0 : errno;
    if (file >= 0) {
      made.push_back(path);
      if (close(file) != 0 && failure == 0) failure = errno;
    }
    if (failure == 0) continue;
    for (const fs::path& own : made) unlink(own.c_str());
    throw Error("output.unwritable"_id, "cannot make " + path.string() + ": " + std::strerror(failure),
                "Nothing was written. Name another folder.");
  }
}

std::string next_steps(const std::string& name, const Project& project, const fs::path& folder) {
  std::vector<std::string> files;
  files.reserve(project.size());
  for (const auto& file : project) files.push_back(file.first);
  const std::string prefix = fs::path(installed("bin")).parent_path();
  // The leading ./ stops `cd` from reading the folder as an option, or searching CDPATH for it.
  const std::vector<std::string> commands{
      "cd " + shell_word((fs::path(".") / folder).string()),
      "cmake -S . -B build -DCMAKE_PREFIX_PATH=" + shell_word(prefix), "cmake --build build",
      "ctest --test-dir build --output-on-failure",
      shell_word(own_program()) + " plugins show " + name + " --plugin-dir build/plugins"};
  return "Wrote " + join(files) + ". Next:\n\n  " + join(commands, "\n  ") + "\n\nThen replace each TODO in " + name +
         ".cpp. recipe.yaml selects the plugin.\n";
}

Reply perform_plugins_new(const Invocation& invocation) {
  const std::vector<std::string>& operands = invocation.arguments.operands();
  const std::string& name = operands.front();
  check_name(name, invocation.registry);
  const fs::path folder = operands.back();
  if (folder.empty()) throw Error("input.option"_id, "the folder's name is empty", "Name a folder, or leave it out.");
  const Project project = fill_templates(name);
  write_project(project, folder);
  return {next_steps(name, project, folder), Verdict::pass};
}

}  // namespace

CliCommand plugins_new_command() {
  return {.name = "plugins new",
          .operands = "NAME [DIR]",
          .summary = "Create a project for a new plugin, in DIR or in a folder called NAME",
          .example = "fabricgate plugins new acme",
          .formats = {"text"},
          .perform = perform_plugins_new};
}

}  // namespace fabricgate::cli
