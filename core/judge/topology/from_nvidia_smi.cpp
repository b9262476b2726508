#include "base/limit.hpp"
#include "fabricgate/text.hpp"
#include "judge/topology/readers.hpp"

namespace fabricgate::judge {
namespace {

using Words = std::vector<std::string>;

// Removes colour codes. Pasted text may have a colour code without its escape character.
std::string without_colour(std::string_view text) {
  std::string plain;
  for (std::size_t index = 0; index < text.size(); ++index) {
    const std::size_t end = text[index] == '[' ? text.find_first_not_of("0123456789;", index + 1) : text.size();
    if (end < text.size() && text[end] == 'm') {
      index = end;
    } else if (text.substr(index).starts_with("\xc2\xa0")) {  // a web page's no-break space
      plain += ' ';
      ++index;
    } else if (text[index] != '\x1b') {
      plain += text[index];
    }
  }
  return plain;
}

bool is_gpu(const std::string& name) {
  return name.starts_with("GPU") && to_number<unsigned>(name.substr(3));
}

bool is_header(const Words& line) {
  return line.size() > 1 && line[0] == "GPU0" && line[1] != "X";
}

topo::Path path_named(const std::string& cell, const std::string& gpu, const std::string& other) {
  if (cell == "NODE") return topo::Path::phb;
  if (cell == "SOC") return topo::Path::sys;  // old drivers' name for SYS
  for (const topo::Path path : {topo::Path::c2c, topo::Path::pix, topo::Path::pxb, topo::Path::phb, topo::Path::sys}) {
    if (cell == name_of(path)) return path;
  }
  refuse_topology_file("the path from " + gpu + " to " + other + " is '" + cell +
                       "', which `nvidia-smi topo -m` does not print");
}

const Words& row_of(const std::vector<Words>& lines, const std::string& name, std::size_t columns) {
  const auto row = std::ranges::find(lines, name, [](const Words& line) { return line.front(); });
  if (row == lines.end()) refuse_topology_file("the matrix is truncated: it has no row for " + name);
  if (row->size() <= columns) refuse_topology_file("the matrix is truncated in the row of " + name);
  return *row;
}

// Old drivers use the device's name as the column heading, and print no legend.
Words names_of_nic(const std::vector<Words>& lines, const std::string& column) {
  for (const Words& line : lines) {
    if (line.size() == 2 && line[0] == column + ":") return {line[1], column};
  }
  if (has(lines, Words{"NIC", "Legend:"})) refuse_topology_file("the NIC legend is truncated: it has no " + column);
  return {column};
}

}  // namespace

topo::Topology topology_from_nvidia_smi(std::string_view text) {
  std::vector<Words> lines;
  for (const std::string& line : split(without_colour(text), "\r\n")) lines.push_back(split(line, " \t"));
  const auto header = std::ranges::find_if(lines, is_header);
  if (header == lines.end()) refuse_topology_file("the file is not XML, and has no heading from `nvidia-smi topo -m`");
  const Words columns(header->begin(), std::ranges::find(*header, "CPU"));
  lines.erase(lines.begin(), header + 1);
  if (std::ranges::any_of(lines, is_header)) refuse_topology_file("the file holds more than one matrix");
  Limit{512, "GPUs and NICs"}.check("the matrix", columns.size());

  std::vector<Words> nic_names;
  for (const std::string& name : columns) nic_names.push_back(is_gpu(name) ? Words() : names_of_nic(lines, name));
  topo::Topology topology;
  for (std::size_t own = 0; own < columns.size(); ++own) {
    const std::string& name = columns[own];
    const Words& row = row_of(lines, name, columns.size());
    if (row[own + 1] != "X") refuse_topology_file("the row of " + name + " does not line up with the heading");
    if (!is_gpu(name)) {
      topology.nics.push_back({.names = nic_names[own], .placed = false});
      continue;
    }
    // After the paths come the CPU affinity, the NUMA affinity and the GPU's own NUMA id.
    const auto number_at = [&](std::size_t offset) {
      return columns.size() + offset < row.size() ? to_number<int>(row[columns.size() + offset]) : std::nullopt;
    };
    // A GPU has its own NUMA id only if it has a chip-to-chip (C2C) link to the CPU.
    topology.gpus.push_back({.names = {name}, .numa_node = number_at(2), .placed = false, .c2c = !!number_at(3)});
    for (std::size_t other = 0; other < columns.size(); ++other) {
      const std::string& cell = row[other + 1];
      if (other == own || (is_gpu(columns[other]) && cell.starts_with("NV"))) continue;
      // Paths between GPUs are not kept, but they tell this matrix from others, such as that of `topo -p2p`.
      const topo::Path path = path_named(cell, name, columns[other]);
      if (!is_gpu(columns[other])) topology.stated[{name, nic_names[other].front()}] = path;
    }
  }
  return topology;
}

}  // namespace fabricgate::judge
