#include "judge/links/mlxlink.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/json_tree.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

const Json& member(const Json& object, const std::string& key) {
  static const Json absent;
  return object.is_object() && object.contains(key) ? object[key] : absent;
}

// Every value is a string, and "N/A" if the firmware has none.
std::string text_of(const Json& value) {
  const std::string text(value.is_string() ? trim(value.get_ref<const std::string&>()) : "");
  return text == "N/A" ? "" : text;
}

std::optional<double> figure_of(std::string_view text) {
  const auto figure = to_number<double>(text);
  return figure && std::isfinite(*figure) ? figure : std::nullopt;
}

// A reading is written "3.6,3.2,3.2,2.6 [-9.9..6.9]". Lanes beyond the link's width are not in use.
void add_sensor(const Json& field, std::size_t lanes, CableSensor sensor, CableStatus& cable) {
  const std::string text = text_of(field);
  const std::size_t open = text.find('[');
  for (const std::string& value : split(text.substr(0, open), ",")) {
    if (!figure_of(value)) return;
    if (sensor.values.size() < lanes) sensor.values.push_back(*figure_of(value));
  }
  if (const std::size_t dots = text.find("..", open); dots != std::string::npos && text.ends_with(']')) {
    const auto low = figure_of(trim(text.substr(open + 1, dots - open - 1)));
    const auto high = figure_of(trim(text.substr(dots + 2, text.size() - dots - 3)));
    // A module with no limits gives the same value for both.
    if (low && high && *low < *high) std::tie(sensor.low, sensor.high) = std::pair(low, high);
  }
  if (!sensor.values.empty()) cable.sensors.push_back(std::move(sensor));
}

void read_module(const Json& module, const Json& link, CableStatus& cable) {
  constexpr std::size_t most_lanes = 8;
  cable.serial = text_of(member(module, "Vendor Serial Number"));
  cable.vendor = text_of(member(module, "Vendor Name"));
  cable.part = text_of(member(module, "Vendor Part Number"));
  const std::string width = text_of(member(link, "Width"));
  std::size_t lanes = to_number<std::size_t>(width.substr(0, width.find('x'))).value_or(0);
  if (lanes == 0 || lanes > most_lanes) lanes = most_lanes;
  add_sensor(member(module, "Rx Power Current [dBm]"), lanes, {.name = "rx_power", .unit = "dBm"}, cable);
  add_sensor(member(module, "Tx Power Current [dBm]"), lanes, {.name = "tx_power", .unit = "dBm"}, cable);
  add_sensor(member(module, "Bias Current [mA]"), lanes, {.name = "bias", .unit = "mA"}, cable);
  add_sensor(member(module, "Temperature [C]"), 1, {.name = "temperature", .unit = "C"}, cable);
  add_sensor(member(module, "Voltage [mV]"), 1, {.name = "voltage", .unit = "mV"}, cable);
}

void read_signal(const Json& counters, const Json& histogram, CableStatus& cable) {
  constexpr double no_errors_below = 1e-200;  // the tool prints 15E-255 for none
  const auto figure = [&](const char* field) { return figure_of(text_of(member(counters, field))); };
  cable.minutes_since_clear = figure("Time Since Last Clear [Min]");
  cable.effective_errors = figure("Effective Physical Errors");
  for (const auto& [stage, field] :
       {std::pair("raw", "Raw Physical BER"), {"effective", "Effective Physical BER"}, {"symbol", "Symbol BER"}}) {
    if (const auto ber = figure(field)) cable.ber[stage] = *ber < no_errors_below ? 0 : *ber;
  }
  // A bin is ["[7]", "12"], or ["[8:9]", "12"] if it covers several numbers of errors.
  for (const Json& bin : histogram) {
    const Json& values = member(bin, "values");
    if (!values.is_array() || values.size() != 2) continue;
    const std::vector<std::string> range = split(text_of(values[0]), "[:]");
    const auto count = figure_of(text_of(values[1]));
    if (count && !range.empty() && to_number<int>(range.front())) cable.fec_bins[range.front()] = *count;
  }
}

}  // namespace

std::optional<CableStatus> read_mlxlink(std::string_view output) {
  // Colour codes and warnings may surround the document.
  output.remove_prefix(std::min(output.find('{'), output.size()));
  Json json;
  try {
    json = parse_json(output.substr(0, output.rfind('}') + 1), "mlxlink's output", {1U << 20U});
  } catch (const DecodeError&) {
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
  // The status is not checked: it reports a failure if only the histogram is missing, as it is on older cards.
  const Json& sections = member(member(json, "result"), "output");
  const Json& module = member(sections, "Module Info");
  const Json& counters = member(sections, "Physical Counters and BER Info");
  if (!module.is_object() && !counters.is_object()) return std::nullopt;
  CableStatus cable;
  read_module(module, member(sections, "Operational Info"), cable);
  read_signal(counters, member(sections, "Histogram of FEC Errors"), cable);
  const Json& trouble = member(sections, "Troubleshooting Info");
  if (figure_of(text_of(member(trouble, "Status Opcode"))).value_or(0) != 0)
    cable.advice = text_of(member(trouble, "Recommendation"));
  return cable;
}

}  // namespace fabricgate::judge
