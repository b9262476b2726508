#include "config/recipe/accept_block.hpp"

#include "base/spelling.hpp"
#include "base/units.hpp"
#include "config/recipe/recipe.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::config {
namespace {

AcceptStage read_stage(const Yaml& place, const std::string& word) {
  constexpr auto names = spellings(AcceptStage());
  const auto* const found = std::ranges::find(names, lower(trim(word)));
  if (found == names.end())
    place.refuse("unknown stage \"" + word + "\"; " + suggest(word, {names.begin(), names.end()}));
  return static_cast<AcceptStage>(found - names.begin());
}

std::vector<AcceptStage> read_stages(const Yaml& place) {
  std::vector<AcceptStage> stages;
  for (const Yaml& item : place.is_list() ? place.items() : std::vector{place}) {
    for (const std::string& word : split(item.text(), ",")) stages.push_back(read_stage(item, word));
  }
  if (std::ranges::count(stages, AcceptStage::inventory) == std::ssize(stages))
    place.refuse("it needs at least one stage that sends traffic; leave it out to run them all");
  return stages;
}

Stated<double> read_stage_floor(const Yaml& place) try {
  return {parse_floor(place.text()), place.where()};
} catch (const std::invalid_argument& error) {
  place.refuse(error.what());
}

void read_stage_floors(const Yaml& floors, AcceptBlock& block) {
  for (const auto& [word, value] : floors.entries()) {
    const AcceptStage stage = read_stage(value, word);
    if (stage == AcceptStage::latency) value.refuse("latency has no floor; give its limit with max-latency");
    if (stage == AcceptStage::inventory) value.refuse("the inventory has no floor; say what it must find in expect");
    if (stage == AcceptStage::soak) value.refuse("the soak has the floor of pairs");
    if (stage != AcceptStage::scale || !value.is_map()) {
      block.floors[{stage, Collective::all_reduce}] = read_stage_floor(value);
      continue;
    }
    for (const auto& [name, floor] : value.entries()) {
      const std::optional<Collective> collective = find_collective(name);
      if (!collective || !has(scale_collectives, *collective))
        floor.refuse("the stage scale runs only all_reduce, all_gather and alltoall");
      block.floors[{stage, *collective}] = read_stage_floor(floor);
    }
  }
}

Stated<double> read_latency(const Yaml& place) {
  const std::string text = lower(trim(place.text()));
  const double scale = text.ends_with("ms") ? 1000 : 1;
  const bool has_unit = text.ends_with("us") || text.ends_with("ms");
  const auto number = to_number<double>(trim(std::string_view(text).substr(0, text.size() - (has_unit ? 2 : 0))));
  if (!number || !(*number > 0 && *number < 1e9)) place.refuse("it must be a time such as 50us or 1.5ms");
  return {*number * scale, place.where()};
}

}  // namespace

void read_accept_block(const Yaml& section, AcceptBlock& block) {
  section.allow_only({"name", "stages", "floors", "max-latency", "soak"});
  if (const Yaml name = section["name"]) block.name = trim(name.text());
  if (const Yaml stages = section["stages"]) block.stages = read_stages(stages);
  read_stage_floors(section["floors"], block);
  if (const Yaml latency = section["max-latency"]) block.max_latency_us = read_latency(latency);
  if (const Yaml soak = section["soak"]) {
    block.soak_seconds = parse_seconds(trim(soak.text()));
    if (!block.soak_seconds || !(*block.soak_seconds > 0)) soak.refuse("it must be a time such as 90s or 1h30m");
  }
}

}  // namespace fabricgate::config
