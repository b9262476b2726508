#include "model/checks.hpp"

#include "base/spelling.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline model {

namespace {

// The order matters, because check_for returns the first match. This is a deque so that pointers to checks stay valid
// when a plugin adds one.
std::deque<Check>& check_table() {
  using enum Check::Proves;
  static std::deque<Check> checks{
      {.name = "nccl-all-reduce-bw-net",
       .fabric_class = "net",
       .engine = Engine::nccl,
       .proves = network,
       .env = {{"NCCL_MNNVL_ENABLE", "0"}, {"NCCL_NVLS_ENABLE", "0"}}},
      {.name = "nccl-all-reduce-bw-nvls", .fabric_class = "nvlink", .engine = Engine::nccl, .proves = domain},
      {.name = "host-all-reduce-bw", .fabric_class = "net", .engine = Engine::host, .proves = provider},
      {.name = "nccl-all-reduce-bw", .fabric_class = "net", .engine = Engine::nccl, .proves = no_fallback}};
  return checks;
}

}  // namespace

const std::deque<Check>& all_checks() {
  return check_table();
}

void add_plugin_check(const Description& plugin) {
  if (!plugin.benchmark || find_check(plugin.benchmark->check) != nullptr) return;
  check_table().push_back({.name = plugin.benchmark->check,
                           .fabric_class = plugin.class_,
                           .engine = Engine::plugin,
                           .proves = Check::Proves::nothing,
                           .plugin = plugin.name});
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
