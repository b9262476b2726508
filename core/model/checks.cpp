#include "model/checks.hpp"

#include "base/spelling.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline model {

namespace {

// The order matters, because check_for returns the first match.
std::deque<Check> built_in_checks() {
  using enum Check::Proves;
  std::deque<Check> checks;
  for (const CollectiveTraits& traits : all_collectives()) {
    const auto add = [&](Check check, const std::string& suffix) {
      check.name = std::string(name_of(check.engine)) + "-" + std::string(name_of(traits.collective)) + "-bw" + suffix;
      std::ranges::replace(check.name, '_', '-');
      check.collective = traits.collective;
      checks.push_back(std::move(check));
    };
    add({.fabric_class = "net", .proves = network, .env = {{"NCCL_MNNVL_ENABLE", "0"}, {"NCCL_NVLS_ENABLE", "0"}}},
        "-net");
    add({.fabric_class = "nvlink", .proves = domain}, "-nvls");
    if (traits.runs) add({.fabric_class = "net", .engine = Engine::host, .proves = provider}, "");
    add({.fabric_class = "net", .proves = no_fallback}, "");
  }
  return checks;
}

// This is a deque so that pointers to checks stay valid when a plugin adds one.
std::deque<Check>& check_table() {
  static std::deque<Check> checks = built_in_checks();
  return checks;
}

template <class Matches>
const Check* first_check(const Matches& matches) {
  const auto found = std::ranges::find_if(check_table(), matches);
  return found == check_table().end() ? nullptr : &*found;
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
  return first_check([wanted = lower(trim(name))](const Check& check) { return check.name == wanted; });
}

const Check* check_for(const std::string& fabric_class, Engine engine, Collective collective) {
  return first_check([&](const Check& check) {
    return check.fabric_class == fabric_class && check.engine == engine && check.collective == collective;
  });
}

const Check& default_nccl_check(Collective collective) {
  return *first_check(
      [&](const Check& check) { return check.proves == Check::Proves::no_fallback && check.collective == collective; });
}

const Check* with_collective(const Check& check, Collective collective) {
  return first_check([&](const Check& other) {
    return other.proves == check.proves && other.plugin == check.plugin && other.collective == collective;
  });
}

std::string unknown_check_message(std::string_view name) {
  std::vector<std::string> names;
  std::vector<std::string> of_all_reduce;
  for (const Check& check : all_checks()) {
    if (traits_of(check.collective).runs) names.push_back(check.name);
    if (check.collective == Collective::all_reduce) of_all_reduce.push_back(check.name);
  }
  const std::string unknown = "unknown check \"" + std::string(name) + "\"; ";
  // By spelling alone, all-reduce-bw is nearer to nccl-reduce-bw than to nccl-all-reduce-bw.
  const Check* prefixed = find_check("nccl-" + std::string(trim(name)));
  const std::string guess = suggest(prefixed != nullptr ? prefixed->name : name, names);
  if (guess.ends_with('?')) return unknown + guess;
  return unknown + "the known ones are " + join(of_all_reduce) + ", and the same for other collectives, such as " +
         default_nccl_check(Collective::alltoall).name;
}

}  // namespace fabricgate::inline model
