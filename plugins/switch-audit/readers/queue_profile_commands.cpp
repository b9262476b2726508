// The commands that define WRED and ECN settings: a queue profile, or Enterprise SONiC's WRED policy.
#include <array>

#include "commands.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

Effect open_profile(const Call& call, CliSession& session) {
  if (call.values.size() != 1) return Effect::unknown;
  session.recognised = true;
  session.block = call.negated ? Block::none : Block::queue_profile;
  session.profile = call.values[0];
  session.budget->entry(Item::definition, session.config.wred_profiles, session.profile);
  if (call.negated) session.config.wred_profiles.erase(session.profile);
  session.config.tables.insert(Table::wred);
  return Effect::opened;
}

struct Amount {
  std::uint64_t number = 0;
  std::string unit;

  // The amount in bytes. Null for units such as cells or time, whose size in bytes depends on the switch.
  std::optional<std::uint64_t> bytes() const {
    if (has(std::array{"", "b", "byte", "bytes"}, unit)) return number;
    if (has(std::array{"k", "kb", "kib", "kbyte", "kbytes"}, unit)) return number << 10U;
    if (has(std::array{"m", "mb", "mib", "mbyte", "mbytes"}, unit)) return number << 20U;
    return std::nullopt;
  }
};

bool is_field(std::string_view word) {
  return matches("min*-threshold", word) || matches("max*-threshold", word) || matches("*probability", word);
}

// Reads "1500", "1500KB" or "1500 kbytes", and advances `index` past it.
std::optional<Amount> take_amount(const std::vector<std::string>& words, std::size_t& index) {
  if (index == words.size() || is_field(words[index])) return std::nullopt;
  const std::string word = lower(words[index++]);
  const std::size_t end = std::min(word.find_first_not_of("0123456789"), word.size());
  const auto number = to_number<std::uint32_t>(word.substr(0, end));
  if (!number) return std::nullopt;
  Amount amount{*number, word.substr(end)};
  if (index < words.size() && !is_field(words[index])) amount.unit += lower(words[index++]);
  return amount;
}

// Handles "green min-threshold N", and any further name-value pairs on the line.
Effect set_thresholds(const Call& call, CliSession& session) {
  const std::string colour = lower(call.values[0]);
  if (colour != "green" && colour != "yellow" && colour != "red") return Effect::unknown;
  if (call.values.size() < 2) return Effect::incomplete;
  WredProfile& profile = session.config.wred_profiles[session.profile];
  for (std::size_t index = 1; index < call.values.size();) {
    const std::string field = lower(call.values[index++]);
    auto amount = take_amount(call.values, index);
    if (!call.negated && !amount) return Effect::incomplete;
    if (!is_field(field)) return Effect::unknown;
    if (call.negated) amount.reset();
    Threshold& threshold = profile.colours[colour];
    if (field.ends_with("probability")) {
      threshold.probability = amount ? to_number<int>(std::to_string(amount->number)) : std::nullopt;
      continue;
    }
    // Enterprise SONiC writes "minimum-threshold" in full, and counts in units of 1,000 bytes.
    if (amount && amount->unit.empty() && field.ends_with("imum-threshold")) amount->number *= 1000;
    const auto bytes = amount ? amount->bytes() : std::nullopt;
    (field.starts_with("min") ? threshold.min_bytes : threshold.max_bytes) = bytes;
    profile.unknown_units = profile.unknown_units || (amount && !bytes);
  }
  return Effect::applied;
}

Effect set_probability(const Call& call, CliSession& session) {
  return set_thresholds({{"green", "probability", call.negated ? "" : call.values[0]}, call.negated}, session);
}

Effect set_ecn(const Call& call, CliSession& session) {
  // RoCE's packets are green, so marking only other colours does not count.
  const Words words = split(lower(join(call.values, " ")), " -_");
  const bool off = has_any(words, {"none", "off", "disable", "yellow", "red"}) && !has(words, "green");
  session.config.wred_profiles[session.profile].ecn = !call.negated && !off;
  return Effect::applied;
}

constexpr auto profile_command_table = std::to_array<Command>({
    {Block::none, "qos queue-profile *", open_profile},
    {Block::none, "qos wred-policy *", open_profile},
    {Block::queue_profile, "ecn", set_ecn},
    {Block::queue_profile, "probability *", set_probability},
    {Block::queue_profile, "*", set_thresholds},
});

}  // namespace

std::span<const Command> profile_commands() {
  return profile_command_table;
}

}  // namespace switch_audit
