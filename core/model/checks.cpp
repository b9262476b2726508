#include "model/checks.hpp"

#include "base/spelling.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline model {

namespace {

// A deque, since checks are known by their address.
std::deque<Check>& checks_so_far() {
  using enum Check::Proves;
  static std::deque<Check> checks{
      {"nccl-all-reduce-bw-net", "net", Engine::nccl, network, {{"NCCL_MNNVL_ENABLE", "0"}, {"NCCL_NVLS_ENABLE", "0"}}},
      {"nccl-all-reduce-bw-nvls", "nvlink", Engine::nccl, domain},
      {"host-all-reduce-bw", "net", Engine::host, provider},
      {"nccl-all-reduce-bw", "net", Engine::nccl, no_fallback}};
  return checks;
}

}  // namespace

const std::deque<Check>& all_checks() {
  return checks_so_far();
}

void add_plugin_check(const Description& plugin) {
  if (!plugin.benchmark || find_check(plugin.benchmark->check) != nullptr) return;
  checks_so_far().push_back(
      {plugin.benchmark->check, plugin.class_, Engine::plugin, Check::Proves::nothing, {}, plugin.name});
}

const Check* find_check(std::string_view name) {
  const auto found = std::ranges::find(all_checks(), lower(trim(name)), &Check::name);
  return found == all_checks().end() ? nullptr : &*found;
}

const Check* check_for(const std::string& fabric_class, Engine engine) {
  for (const Check& check : all_checks()) {
    if (check.fabric_class == fabric_class && check.engine == engine) return &check;
  }
  return nullptr;
}

const Check& default_nccl_check() {
  return *std::ranges::find(all_checks(), Check::Proves::no_fallback, &Check::proves);
}

std::string unknown_check_message(std::string_view name) {
  std::vector<std::string> names;
  for (const Check& check : all_checks()) names.push_back(check.name);
  return "unknown check \"" + std::string(name) + "\"; " + suggest(name, names);
}

}  // namespace fabricgate::inline model
