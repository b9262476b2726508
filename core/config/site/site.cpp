#include "config/site/site.hpp"

#include <pwd.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>

#include "base/install.hpp"
#include "base/limit.hpp"
#include "base/secrets.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

std::string system_conf(const GpuSupport& gpus) {
  return "/etc/" + gpus.conf_file;
}

// Parses NAME=VALUE as NCCL does: nothing is trimmed, and quotes are part of the value.
void add_setting(std::string_view line, const std::string& file, std::map<std::string, SiteSetting>& settings) {
  const std::size_t equals = line.find('=');
  const bool is_relevant = line.starts_with("NCCL_") || line.starts_with("FI_");
  if (!is_relevant || equals == std::string_view::npos || names_a_secret(line)) return;
  settings.try_emplace(std::string(line.substr(0, equals)), SiteSetting{std::string(line.substr(equals + 1)), file});
}

void add_text(const std::string& text, const std::string& path, std::map<std::string, SiteSetting>& settings) {
  Limit{1U << 20U}.check(path, text.size());
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) add_setting(line, path, settings);
}

void add_file(const TreePath& top, const std::string& path, std::map<std::string, SiteSetting>& settings) {
  add_text((top / path).content().value_or(""), path, settings);
}

std::string own_nccl_conf(const GpuSupport& gpus) {
  std::error_code error;
  if (const std::string named = environment_value("NCCL_CONF_FILE"); !named.empty())
    return std::filesystem::absolute(named, error);
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? std::string(user->pw_dir) + "/." + gpus.conf_file : "";
}

}  // namespace

void read_site(const TreePath& top, const GpuSupport& gpus, NodeFacts& facts) {
  add_file(top, system_conf(gpus), facts.site_settings);
  const std::filesystem::path files = gpus.device_files;
  const std::string prefix = files.filename();
  const auto nodes =
      std::ranges::count_if((top / files.parent_path().string()).children(), [&](const std::string& name) {
        return name.starts_with(prefix) && to_number<unsigned>(name.substr(prefix.size()));
      });
  // A GPU that can be partitioned may have a file for each partition.
  if (nodes > 0)
    facts.gpus_given = static_cast<int>(facts.gpus.empty() ? nodes : std::min(nodes, std::ssize(facts.gpus)));
}

void add_own_site(const GpuSupport& gpus, NodeFacts& facts) {
  // As in NCCL, the first value wins: the environment, then the user's nccl.conf, then /etc/nccl.conf.
  std::map<std::string, SiteSetting> settings;
  for (char* const* entry = environ; *entry != nullptr; ++entry) add_setting(*entry, "", settings);
  add_file(TreePath::top(""), own_nccl_conf(gpus), settings);
  settings.merge(facts.site_settings);
  facts.site_settings = std::move(settings);
  for (const std::string& variable : gpus.visible_env) {
    if (const auto visible = static_cast<int>(split(environment_value(variable.c_str()), ",").size()); visible > 0)
      facts.gpus_given = std::min(visible, facts.gpus_given.value_or(visible));
  }
}

void use_nccl_conf(const std::string& path, const std::string& text, const GpuSupport& gpus, NodeFacts& facts) {
  std::map<std::string, SiteSetting> settings = facts.site_settings;
  std::erase_if(settings, [](const auto& entry) { return !entry.second.file.empty(); });
  add_text(text, path, settings);
  std::erase_if(facts.site_settings, [&](const auto& entry) { return entry.second.file != system_conf(gpus); });
  settings.merge(facts.site_settings);
  facts.site_settings = std::move(settings);
}

}  // namespace fabricgate::config
