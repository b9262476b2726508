#include "config/recipe/link_rules.hpp"

#include "base/units.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

template <class Enum>
Enum read_choice(const Yaml& place) {
  const auto words = spellings(Enum());
  const auto found = std::ranges::find(words, lower(trim(place.text())));
  if (found == words.end()) place.refuse("it must be one of " + join(words));
  return static_cast<Enum>(found - words.begin());
}

std::optional<double> read_amount(const Yaml& place) {
  if (place && !(place.number() >= 0)) place.refuse("it must not be negative");
  return place ? std::optional(place.number()) : std::nullopt;
}

bool is_set(const Yaml& place) {
  return place && place.flag();
}

LinkThreshold read_threshold(const Yaml& entry) {
  return {.warn_above = read_amount(entry["warn-above"]), .fail_above = read_amount(entry["fail-above"])};
}

CounterRule read_counter_rule(const std::string& name, const Yaml& entry) {
  entry.allow_only({"kind", "counters", "plugin-counters", "window", "min-gbps", "warn-above", "fail-above",
                    "lifetime-above", "source"});
  CounterRule rule{.name = name,
                   .kind = read_choice<LinkEvent>(entry["kind"]),
                   .plugin_counters = is_set(entry["plugin-counters"]),
                   .window_seconds = parse_seconds(entry["window"].text()).value_or(0),
                   .min_gbps = read_amount(entry["min-gbps"]).value_or(0),
                   .threshold = read_threshold(entry),
                   .lifetime_above = read_amount(entry["lifetime-above"])};
  if (!(rule.window_seconds > 0)) entry["window"].refuse("it must be a time, such as 10m");
  for (const Yaml& counter : entry["counters"].items()) rule.counters.emplace_back(trim(counter.text()));
  if (rule.counters.empty() && !rule.plugin_counters) entry.refuse("it needs `counters`");
  return rule;
}

std::pair<int, int> read_codes(const Yaml& place) {
  const std::vector<std::string> ends = split(place.text(), "-");
  const auto first = ends.empty() || ends.size() > 2 ? std::nullopt : to_number<int>(ends.front());
  const auto last = first ? to_number<int>(ends.back()) : std::nullopt;
  if (!first || !last || *last < *first) place.refuse("it must be a code such as 74, or a range such as 144-150");
  return {*first, *last};
}

KernelRule read_kernel_rule(const Yaml& entry) {
  entry.allow_only({"type", "codes", "only-fatal", "action", "until-reboot", "means", "remedy", "source"});
  const auto text = [&](const char* key) { return entry[key] ? std::string(trim(entry[key].text())) : ""; };
  KernelRule rule{.type = text("type"),
                  .only_fatal = is_set(entry["only-fatal"]),
                  .action = read_choice<KernelAction>(entry["action"]),
                  .until_reboot = is_set(entry["until-reboot"]),
                  .means = text("means"),
                  .remedy = text("remedy")};
  if (!matches("Xid", rule.type) && !matches("SXid", rule.type)) entry["type"].refuse("it must be Xid or SXid");
  for (const Yaml& codes : entry["codes"].items()) rule.codes.push_back(read_codes(codes));
  return rule;
}

}  // namespace

void read_link_rules(const Yaml& section, LinkRules& rules) {
  section.allow_only({"counters", "widths", "cables", "peers", "kernel"});
  for (const auto& [name, entry] : section["counters"].entries()) {
    CounterRule rule = read_counter_rule(lower(name), entry);
    if (std::ranges::count(rules.counters, rule.name, &CounterRule::name) == 0)
      rules.counters.push_back(std::move(rule));
  }
  for (const auto& [name, bits] : section["widths"].entries()) {
    if (bits.number() < 2 || bits.number() > 64) bits.refuse("it must be a number of bits, from 2 to 64");
    rules.counter_bits.try_emplace(name, static_cast<int>(bits.number()));
  }
  section["cables"].allow_only(
      {"raw-ber", "uncorrected-ber", "effective-errors", "high-fec-bins", "optical-power", "other-sensors"});
  for (const auto& [name, entry] : section["cables"].entries()) {
    entry.allow_only({"warn-above", "fail-above", "source"});
    rules.cables.try_emplace(lower(name), read_threshold(entry));
  }
  section["peers"].allow_only({"factor", "source"});
  if (!rules.peer_factor) rules.peer_factor = read_amount(section["peers"]["factor"]);
  for (const Yaml& entry : section["kernel"].items()) rules.kernel.push_back(read_kernel_rule(entry));
}

}  // namespace fabricgate::config
