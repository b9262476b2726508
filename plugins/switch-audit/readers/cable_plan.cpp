// Reads a cable plan saved from a spreadsheet, as CSV or with another separator.
#include <array>

#include "../model/port_names.hpp"
#include "fabricgate/text.hpp"
#include "readers.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using Row = std::vector<std::string>;

[[noreturn]] void refuse_row(std::uint64_t line, const std::string& reason) {
  throw DamagedInput("is cut short or damaged at line " + std::to_string(line) + ": " + reason);
}

struct Rows {
  std::string_view rest;
  char separator = ',';
  std::uint64_t line = 0;  // where the last row began
  std::uint64_t next_line = 1;
  bool unclosed = false;

  Row next() {
    Row row(1);
    line = next_line;
    // Only a quote that is never closed makes a row longer than a line may be.
    for (std::size_t length = 0; !rest.empty() && length <= longest_line; ++length) {
      const char letter = rest.front();
      rest.remove_prefix(1);
      if (letter == '\n') ++next_line;
      if (letter == '"' && unclosed && rest.starts_with('"')) {
        row.back() += letter;
        rest.remove_prefix(1);
      } else if (letter == '"' && (unclosed || trim(row.back()).empty())) {
        unclosed = !unclosed;
      } else if (letter == '\n' && !unclosed) {
        break;
      } else if (letter == separator && !unclosed) {
        row.emplace_back();
      } else {
        row.back() += letter;
      }
    }
    for (std::string& cell : row) cell = std::string(trim(cell));
    return row;
  }
};

// Splits "SrcPort (A)" into "src", "port" and "a".
Row heading_words(std::string_view heading) {
  std::string spaced;
  char last = ' ';
  for (const char letter : heading) {
    const bool capital = lower(letter) != letter;
    const bool alphabetic = lower(letter) >= 'a' && lower(letter) <= 'z';
    if ((capital && last >= 'a' && last <= 'z') || is_decimal(letter) != is_decimal(last)) spaced += ' ';
    spaced += alphabetic || is_decimal(letter) ? lower(letter) : ' ';
    last = letter;
  }
  return split(spaced, " ");
}

// Which end of the cable a heading is about: "a", "b", a kind of device such as "leaf", or empty if it does not say.
std::string side_of(const Row& words) {
  if (has_any(words, {"a", "1", "source", "src", "from", "local", "near"})) return "a";
  if (has_any(words, {"b", "z", "2", "destination", "dest", "dst", "target", "to", "remote", "far", "peer", "neighbor",
                      "neighbour"}))
    return "b";
  if (has_any(words, {"server", "host", "node", "nic", "hca"})) return "server";
  for (const char* kind : {"leaf", "spine", "switch"}) {
    if (has(words, kind)) return kind;
  }
  return {};
}

struct Column {
  std::size_t index = 0;
  std::string side;
};

struct Columns {
  std::vector<Column> devices;
  std::vector<Column> ports;
  std::optional<std::size_t> speed;
  std::optional<std::size_t> optics;
  std::optional<std::size_t> length;
  std::optional<std::size_t> address;
  double metres_per_unit = 1;
  std::size_t width = 0;  // the number of columns up to the last one that is used

  void add(std::size_t index, const Row& words) {
    const auto take = [&](std::optional<std::size_t>& column) { column = column.value_or(index); };
    if (words.empty() || words.size() > 5 || has_any(words, {"rack", "mac", "description", "model", "serial", "unit"}))
      return;
    if (has_any(words, {"speed", "rate", "bandwidth", "gbps"})) {
      take(speed);
    } else if (has_any(words, {"length", "len", "distance", "metres", "meters"})) {
      if (!length && has(words, "km")) metres_per_unit = 1000;
      if (!length && has_any(words, {"ft", "feet"})) metres_per_unit = 0.3048;
      take(length);
    } else if (has_any(words, {"optics", "optic", "transceiver", "transceivers", "module", "media"})) {
      take(optics);
    } else if (has_any(words, {"address", "ip"})) {
      if (has_any(words, {"mgmt", "management", "bmc", "switch", "gateway"})) return;
      take(address);
    } else if (const bool names = !has_any(words, {"type", "role", "location", "slot", "label"});
               names && has_any(words, {"port", "interface", "intf", "if", "nic", "hca"})) {
      ports.push_back({index, side_of(words)});
    } else if (names && (has_any(words, {"device", "hostname", "switch", "host", "server", "node", "leaf", "spine"}) ||
                         (!side_of(words).empty() && (words.size() == 1 || has_any(words, {"end", "side", "name"}))))) {
      devices.push_back({index, side_of(words)});
    } else {
      return;
    }
    width = index + 1;
  }

  // Orders `ports` to match `devices`, by their headings or else by column order. False unless there are two of each.
  bool pair_up() {
    if (devices.size() != 2 || ports.size() != 2) return false;
    const auto same = [&](std::size_t device, std::size_t port) {
      return !ports[port].side.empty() && devices[device].side == ports[port].side;
    };
    if ((same(0, 1) || same(1, 0)) && !same(0, 0) && !same(1, 1)) std::swap(ports[0], ports[1]);
    return true;
  }
};

// On success, `rows` is positioned just after the header.
std::optional<Columns> find_header(Rows& rows) {
  constexpr int most_title_rows = 30;
  for (int count = 0; count < most_title_rows && !rows.rest.empty(); ++count) {
    const Row row = rows.next();
    if (row.size() < 4) continue;
    Columns columns;
    for (std::size_t index = 0; index < row.size(); ++index) columns.add(index, heading_words(row[index]));
    if (columns.pair_up()) return columns;
  }
  return std::nullopt;
}

struct NumberWithUnit {
  double number = 0;
  std::string unit;
};

// "2,5 km" has a decimal comma, and "1,500 m" a thousands separator.
std::optional<NumberWithUnit> quantity_in(std::string_view cell, char separator) {
  std::string number(cell.substr(0, cell.find_first_not_of("0123456789.,")));
  const std::string unit = lower(trim(cell.substr(number.size())));
  const auto comma = number.find(',');
  if (comma != std::string::npos && number.find('.') < comma) std::erase(number, '.');
  const bool thousands = comma != std::string::npos && separator != ';' && unit != "km" && !number.starts_with('0') &&
                         std::min(number.find('.'), number.size()) == comma + 4;
  if (thousands) std::erase(number, ',');
  std::ranges::replace(number, ',', '.');
  const auto value = to_number<double>(number);
  if (!value || *value <= 0 || *value > 1e9) return std::nullopt;
  return NumberWithUnit{*value, unit};
}

std::optional<double> gbps_in(std::string_view cell, char separator) {
  // "2x200G" is a breakout, and each row is one 200G leg.
  if (cell.size() > 2 && lower(cell[1]) == 'x') cell = trim(cell.substr(2));
  const auto speed = quantity_in(cell, separator);
  if (!speed) return std::nullopt;
  if (speed->unit.starts_with('t')) return speed->number * 1000;
  if (speed->unit.starts_with('m') || (speed->unit.empty() && speed->number >= 10000)) return speed->number / 1000;
  return speed->unit.empty() || speed->unit.starts_with('g') ? std::optional(speed->number) : std::nullopt;
}

// "1.200" means 1200 in a locale with a decimal comma, and 1.2 elsewhere. The cell separator hints at the locale.
bool reads_two_ways(std::string_view cell, char separator) {
  const std::string_view number = cell.substr(0, cell.find_first_not_of("0123456789.,"));
  const std::size_t mark = number.find_first_of(".,");
  if (mark == 0 || mark > 3 || number.size() != mark + 4 || number.starts_with('0')) return false;
  return number[mark] == '.' ? separator != ',' : separator == ';';
}

std::optional<double> metres_in(std::string_view cell, char separator, double metres_per_unit) {
  const auto length = quantity_in(cell, separator);
  if (!length) return std::nullopt;
  const bool in_km = length->unit.empty() ? metres_per_unit > 1 : length->unit == "km";
  if (!in_km && reads_two_ways(cell, separator)) return std::nullopt;
  if (length->unit.empty()) return length->number * metres_per_unit;
  if (length->unit == "km") return length->number * 1000;
  if (length->unit == "cm") return length->number / 100;
  if (length->unit == "ft" || length->unit == "feet") return length->number * 0.3048;
  return length->unit == "m" || length->unit.starts_with("met") ? std::optional(length->number) : std::nullopt;
}

Cable cable_in(const Row& row, const Columns& columns, char separator) {
  const auto cell = [&](std::optional<std::size_t> index) {
    return index && *index < row.size() ? row[*index] : std::string();
  };
  Cable cable{.one = {cell(columns.devices[0].index), cell(columns.ports[0].index)},
              .other = {cell(columns.devices[1].index), cell(columns.ports[1].index)},
              .gbps = gbps_in(cell(columns.speed), separator),
              .optics = cell(columns.optics).substr(0, longest_name),
              .metres = metres_in(cell(columns.length), separator, columns.metres_per_unit),
              .host_address = parse_address(cell(columns.address))};
  cable.unclear_length = !cable.metres && std::ranges::any_of(cell(columns.length), is_decimal);
  for (char& letter : cable.optics) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return cable;
}

ReadResult read_rows(Rows& rows, const Columns& columns, const std::string& path, Fabric& fabric) {
  ReadResult reading;
  std::size_t last_width = 0;
  while (!rows.rest.empty()) {
    const bool ends_line = contains(rows.rest, "\n");
    const Row row = rows.next();
    if (rows.unclosed) refuse_row(rows.line, "a quote is not closed");
    if (std::ranges::all_of(row, &std::string::empty) || row.front().starts_with('#')) continue;
    Cable cable = cable_in(row, columns, rows.separator);
    const std::array ends{cable.one.device, cable.one.port, cable.other.device, cable.other.port};
    const auto blanks = std::ranges::count_if(ends, &std::string::empty);
    const bool narrow = row.size() < columns.width;
    // An unterminated last row that is shorter than the row before was cut off, even if it names both ends.
    if (narrow && ((blanks > 0 && row.size() > 1) || (!ends_line && row.size() < last_width)))
      refuse_row(rows.line, "the row has fewer cells than the header");
    if (blanks == 1) {
      throw DamagedInput("has a blank device or port at line " + std::to_string(rows.line) +
                         "; fill in every row, because a spreadsheet saves a merged cell only in its first row");
    }
    const bool repeats_header =
        port_style(cable.one.port) == cable.one.port && has(heading_words(cable.one.port), "port");
    if (blanks > 0 || repeats_header) {
      ++reading.passed_over;  // a section's title, a total or a spare port
      continue;
    }
    last_width = row.size();
    for (const std::string& name : ends) check_name(name);
    fabric.budget.spend(Item::cable);
    cable.file = path;
    cable.line = rows.line;
    fabric.cables.push_back(std::move(cable));
    reading.kind = "cable plan";
  }
  return reading;
}

}  // namespace

std::optional<ReadResult> read_cable_plan(const Input& input, Fabric& fabric) {
  for (const char separator : {',', ';', '\t', '|'}) {
    Rows rows{.rest = input.text, .separator = separator};
    if (const auto columns = find_header(rows)) return read_rows(rows, *columns, input.path, fabric);
  }
  return std::nullopt;
}

}  // namespace switch_audit
