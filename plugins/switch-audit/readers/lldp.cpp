// Reads SONiC's `show lldp table`, and lldpctl's plain and keyvalue output. A file may hold several devices, each after
// its prompt.
#include <utility>

#include "../model/port_names.hpp"
#include "fabricgate/text.hpp"
#include "readers.hpp"
#include "values.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr std::string_view total_label = "Total entries displayed:";

struct Neighbour {
  std::uint64_t line = 0;
  std::string_view local_port;
  std::string_view device;
  std::string_view port;
  std::string_view description;
};

std::string_view after(std::string_view text, std::string_view mark) {
  const auto place = text.find(mark);
  return place == std::string_view::npos ? std::string_view() : trim(text.substr(place + mark.size()));
}

bool is_rule(std::string_view line) {
  return line.starts_with("--") && line.find_first_not_of("- ") == std::string_view::npos;
}

bool is_table_header(std::string_view line) {
  return line.starts_with("LocalPort") && contains(line, "RemoteDevice");
}

bool is_interface_line(std::string_view line) {
  return line.starts_with("Interface:") && contains(line, ", via:");
}

bool is_key_value(std::string_view line) {
  return line.starts_with("lldp.") && contains(line, "=");
}

// Looks only at the start of the file, but far enough to get past a login banner.
bool is_lldp(std::string_view text) {
  for (text = text.substr(0, 8192); !text.empty();) {
    const std::string_view line = trim(take_line(text));
    if (is_table_header(line) || is_interface_line(line) || is_key_value(line) || line == "LLDP neighbors:")
      return true;
  }
  return false;
}

// Extracts the device's name from a prompt line such as "admin@leaf1:~$ show lldp table", "[root@gpu1 ~]# lldpctl" or
// "leaf1# show lldp neighbors".
std::string_view device_of_prompt(std::string_view line) {
  const auto end = line.find_first_of("$#>");
  if (end == std::string_view::npos || !contains(line.substr(end), "lldp")) return {};
  std::string_view name = line.substr(0, end);
  if (contains(name, "@")) {
    name = after(name, "@");
    return name.substr(0, name.find_first_of(": ]"));
  }
  return name.find_first_of(" :=") == std::string_view::npos ? name : std::string_view();
}

// A description is free text, so it is kept only if it is a port's name. lldpd on a server writes either the name, or
// "Interface 8 as enp5s0f0".
std::string_view port_in(std::string_view description) {
  if (description.starts_with("Interface ")) description = after(description, " as ");
  const bool plain =
      description.find_first_of(" :=") == std::string_view::npos && port_style(description) != description;
  const bool known = is_switch_port(description) || is_nic_port(description) || description.starts_with("eth") ||
                     is_management_port(description);
  return plain && known ? description : std::string_view();
}

// Strips the id's type from "ifname Ethernet0" or "mac 0c:42:a1:88:0a:1c".
std::string_view without_subtype(std::string_view id) {
  for (const std::string_view subtype : {"ifname ", "local ", "mac ", "ifalias "}) {
    if (id.starts_with(subtype)) return trim(id.substr(subtype.size()));
  }
  return id;
}

// "localhost.localdomain" or "sonic" could be any device.
bool is_unnamed(std::string_view device) {
  return is_default_name(device.substr(0, device.find('.')));
}

class LldpReader {
 public:
  LldpReader(const Input& input, Fabric& fabric)
      : path_(input.path), rest_(input.text), fabric_(fabric), device_(device_of_file(input.path)) {}

  ReadResult read() {
    while (!rest_.empty()) read_line(trim(next_line()));
    end_device();
    return {.kind = cables_ > 0 ? "lldp" : "", .passed_over = passed_over_};
  }

 private:
  std::string_view next_line() {
    ++line_;
    return take_line(rest_);
  }

  [[noreturn]] static void refuse(std::uint64_t line, const std::string& reason) {
    throw DamagedInput("is cut short or damaged at line " + std::to_string(line) + ": " + reason);
  }

  void add_neighbour(const Neighbour& neighbour) {
    fabric_.budget.spend(Item::cable);
    neighbours_.push_back(neighbour);
  }

  void read_line(std::string_view line) {
    if (line.empty() || is_rule(line) || line.starts_with("LLDP neighbors") || line.starts_with("Capability codes"))
      return;
    if (is_table_header(line)) {
      read_table();
    } else if (is_key_value(line)) {
      read_key_value(line);
    } else if (is_interface_line(line)) {
      const std::string_view port = after(line, ":");
      add_neighbour({.line = line_, .local_port = port.substr(0, port.find(','))});
    } else if (const std::string_view device = device_of_prompt(line); !device.empty()) {
      end_device();
      // If the prompt has a default hostname, the file's name identifies the device better.
      device_ = is_unnamed(device) ? device_of_file(path_) : kept_name(device);
    } else if (neighbours_.empty() || !contains(line, ":")) {
      ++passed_over_;
    } else if (line.starts_with("SysName:")) {
      neighbours_.back().device = after(line, ":");
    } else if (line.starts_with("PortID:")) {
      neighbours_.back().port = without_subtype(after(line, ":"));
    } else if (line.starts_with("PortDescr:")) {
      neighbours_.back().description = after(line, ":");
    }
  }

  void read_key_value(std::string_view line) {
    const std::string_view key = line.substr(0, line.find('='));
    const std::string_view value = after(line, "=");
    if (key.ends_with(".via") && key.size() > 9) {
      add_neighbour({.line = line_, .local_port = key.substr(5, key.size() - 9)});
    } else if (neighbours_.empty()) {
      ++passed_over_;
    } else if (key.ends_with(".chassis.name")) {
      neighbours_.back().device = value;
    } else if (key.ends_with(".port.descr")) {
      neighbours_.back().description = value;
    } else if (key.ends_with(".port.ifname") || key.ends_with(".port.local") || key.ends_with(".port.mac")) {
      neighbours_.back().port = value;
    }
  }

  // Cells may be empty or contain spaces, so they are split at the gaps in the dashed line under the header.
  Neighbour read_row(std::string_view row, const std::vector<std::size_t>& starts) const {
    const auto aligned = [&](std::size_t start) { return start == 0 || start >= row.size() || row[start - 1] == ' '; };
    std::vector<std::string_view> cells;
    if (starts.size() == 5 && std::ranges::all_of(starts, aligned)) {
      for (std::size_t column = 0; column < starts.size() && starts[column] < row.size(); ++column) {
        const std::size_t end = column + 1 < starts.size() ? starts[column + 1] : row.size();
        cells.push_back(trim(row.substr(starts[column], end - starts[column])));
      }
    }
    if (cells.size() < 3 || contains(cells[0], " ") || contains(cells[1], " ")) {
      cells.clear();
      for (row = trim(row); !row.empty(); row = trim(row.substr(cells.back().size())))
        cells.push_back(cells.size() == 4 ? row : row.substr(0, row.find_first_of(" \t")));
    }
    cells.resize(5);
    return {.line = line_, .local_port = cells[0], .device = cells[1], .port = cells[2], .description = cells[4]};
  }

  void read_table() {
    std::vector<std::size_t> starts;
    std::size_t rows = 0;
    while (!rest_.empty()) {
      const std::string_view raw = next_line();
      const std::string_view line = trim(raw);
      if (line.starts_with(total_label)) {
        if (to_number<std::size_t>(after(line, ":")) != rows)
          refuse(line_, "the LLDP table has " + counted(rows, "row") +
                            ", which does not match its \"Total entries displayed\"");
        has_table_ = true;
        return;
      }
      if (is_table_header(line) || !device_of_prompt(line).empty()) break;
      if (is_rule(line) && rows == 0 && starts.empty()) {
        for (auto start = raw.find('-'); start != std::string_view::npos; start = raw.find('-', raw.find(' ', start)))
          starts.push_back(start);
      } else if (!line.empty() && !is_rule(line)) {
        add_neighbour(read_row(raw, starts));
        ++rows;
      }
    }
    refuse(line_, "the LLDP table ends without \"Total entries displayed\"");
  }

  void add_cable(const Neighbour& neighbour) {
    const End local{device_, kept_name(neighbour.local_port)};
    if (is_unnamed(neighbour.device)) {
      fabric_.nameless_neighbours.insert(local);
      ++passed_over_;
      return;
    }
    const std::string_view described = port_in(neighbour.description);
    const std::string_view port = is_mac_address(neighbour.port) && !described.empty() ? described : neighbour.port;
    fabric_.cables.push_back({.one = local,
                              .other = {kept_name(neighbour.device), kept_name(port)},
                              .source = Source::lldp,
                              .file = path_,
                              .line = neighbour.line,
                              .other_name = kept_name(port_style(described) == "Ethernet" ? described : "")});
    ++cables_;
  }

  void end_device() {
    const bool is_switch =
        std::exchange(has_table_, false) ||
        std::ranges::any_of(neighbours_, [](const Neighbour& each) { return is_switch_port(each.local_port); });
    if (is_switch || !neighbours_.empty())
      fabric_.budget.entry(Item::configuration, fabric_.lldp_devices, device_) |= is_switch;
    for (const Neighbour& neighbour : neighbours_) {
      if (neighbour.port.empty() && neighbour.description.empty()) refuse(neighbour.line, "a neighbour has no port");
      if (is_management_port(neighbour.local_port) || (is_switch && neighbour.local_port == "eth0")) continue;
      Neighbour whole = neighbour;
      if (whole.port.empty()) whole.port = port_in(whole.description);
      if (whole.port.empty()) whole.device = {};
      add_cable(whole);
    }
    neighbours_.clear();
  }

  const std::string& path_;
  std::string_view rest_;
  Fabric& fabric_;
  std::string device_;
  std::vector<Neighbour> neighbours_;
  bool has_table_ = false;
  std::uint64_t line_ = 0;
  std::uint64_t cables_ = 0;
  std::uint64_t passed_over_ = 0;
};

}  // namespace

std::optional<ReadResult> read_lldp(const Input& input, Fabric& fabric) {
  if (!is_lldp(input.text)) return std::nullopt;
  return LldpReader(input, fabric).read();
}

}  // namespace switch_audit
