// Draws heat maps. Unusual nodes come first, in a table with numbers. The rest of a large fleet is drawn as thin
// strips.
#include "report/html/heat_map.hpp"

#include <cmath>
#include <span>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::report::html {
namespace {

constexpr std::size_t most_in_table = 32;
constexpr std::size_t most_across = 36;
constexpr std::size_t most_across_in_full_size = 12;
constexpr std::array steps{0.5, 0.75, 0.9, 0.97, 1.1};  // the colour changes at these fractions of the usual value

// Why a node stands out, from most to least serious. `gap` means that the node lacks a figure that most nodes have.
enum class Anomaly { fault, doubt, low, gap, none };

struct Line {
  const std::string* node;
  const HeatRow* row;
  Anomaly anomaly;
};
using NodeLines = std::span<const Line>;
using Columns = std::span<const std::string>;

const Cell& cell_at(const HeatRow& row, const std::string& column) {
  static const Cell absent;
  const auto found = row.cells.find(column);
  return found == row.cells.end() ? absent : found->second;
}

std::size_t measured_in(NodeLines lines, const std::string& column) {
  return static_cast<std::size_t>(
      std::ranges::count_if(lines, [&](const Line& line) { return !cell_at(*line.row, column).text.empty(); }));
}

Anomaly anomaly_of(const HeatRow& row, Columns usually_measured) {
  if (row.status == "faulty" || row.status == "error") return Anomaly::fault;
  Anomaly anomaly = row.status == "undecided" || row.status == "warning" ? Anomaly::doubt : Anomaly::none;
  for (const auto& [column, cell] : row.cells) {
    if (cell.flag) anomaly = std::min(anomaly, cell.flag == Severity::error ? Anomaly::fault : Anomaly::doubt);
    if (is_low(cell.share.value_or(1))) anomaly = std::min(anomaly, Anomaly::low);
  }
  for (const std::string& column : usually_measured) {
    if (cell_at(row, column).text.empty()) anomaly = std::min(anomaly, Anomaly::gap);
  }
  return anomaly;
}

std::vector<Line> unusual_first(const HeatMap& map) {
  std::vector<Line> lines;
  lines.reserve(map.rows.size());
  for (const auto& [node, row] : map.rows) lines.push_back({&node, &row, Anomaly::none});
  std::vector<std::string> usually_measured;
  for (const std::string& column : map.columns) {
    if (2 * measured_in(lines, column) > lines.size()) usually_measured.push_back(column);
  }
  for (Line& line : lines) line.anomaly = anomaly_of(*line.row, usually_measured);
  std::ranges::stable_sort(lines, [](const Line& one, const Line& other) {
    return one.anomaly != other.anomaly ? one.anomaly < other.anomaly : in_name_order(*one.node, *other.node);
  });
  return lines;
}

std::string shade(const Cell& cell) {
  std::string name = cell.text.empty() ? "none" : "h3";
  if (cell.share) {
    name = shade_of(*cell.share);
  } else if (cell.flag) {
    name = cell.flag == Severity::error ? "h0" : "h1";
  }
  return cell.flag ? name + " flagged" : name;
}

Html table_row(const Line& line, Columns columns) {
  Html cells;
  for (const std::string& column : columns) {
    const Cell& cell = cell_at(*line.row, column);
    const char* mark = cell.flag == Severity::error ? "×" : "!";
    cells += markup("<td class='{}' title='{}'>{}{}</td>",
                    {shade(cell), cell.text.empty() ? "not measured " + cell.detail : cell.detail,
                     if_any("<b>{}</b>", cell.flag ? mark : ""), cell.text.empty() && !cell.flag ? "–" : cell.text});
  }
  return markup("<tr><th scope='row'>{}{}</th>{}</tr>\n",
                {line.node->empty() ? "this node" : *line.node,
                 line.row->status.empty() ? Html() : badge(line.row->status), cells});
}

Html numbers(NodeLines lines, Columns all) {
  Html tables;
  for (std::size_t first = 0; first < all.size(); first += most_across) {
    const Columns columns = all.subspan(first, std::min(most_across, all.size() - first));
    Html headings = markup("<th>Node</th>");
    for (const std::string& column : columns) headings += markup("<th><span>{}</span></th>", {column});
    Html rows;
    for (const Line& line : lines) rows += table_row(line, columns);
    tables += table(headings, rows);
  }
  return markup("<div class='grid {}'>{}</div>", {all.size() > most_across_in_full_size ? "dense" : "", tables});
}

// A column that is empty for all of these nodes is not drawn, and the caption names it instead.
Html strips(const std::string& heading, NodeLines lines, const HeatMap& map) {
  if (lines.empty()) return {};
  std::vector<std::string> drawn;
  std::vector<std::string> blank;
  for (const std::string& column : map.columns) {
    const bool flagged =
        std::ranges::any_of(lines, [&](const Line& line) { return cell_at(*line.row, column).flag.has_value(); });
    (flagged || measured_in(lines, column) != 0 ? drawn : blank).push_back(column);
  }
  std::size_t longest = 0;
  Html nodes;
  for (const Line& line : lines) {
    Html cells;
    for (const std::string& column : drawn) cells += markup("<i class='{}'></i>", {shade(cell_at(*line.row, column))});
    nodes += markup("<div><span>{}</span>{}</div>\n", {*line.node, cells});
    longest = std::max(longest, line.node->size());
  }
  return markup("<h4>{}</h4><p class='lead'>{}{}</p><div class='strips' style='--name:{}ch;--cell:{}px'>\n{}</div>\n",
                {heading, if_any("From left to right: {}. ", drawn.size() > 4 ? fold_hosts(drawn) : join(drawn)),
                 if_any("Not measured on any of these: {}.", fold_hosts(blank)),
                 std::to_string(std::min<std::size_t>(longest, 32) + 2), drawn.size() > 16 ? "3" : "7", nodes});
}

Html legend(const HeatMap& map) {
  return markup(
      "<div class='legend'>{}<span><i class='none'></i>not measured, or absent</span>"
      "<span><i class='flagged'></i><b>×</b> error, <b>!</b> warning</span></div>\n",
      {map.graded ? colour_scale() : Html()});
}

Html draw(const HeatMap& map) {
  if (map.columns.empty() || map.rows.empty()) return {};
  const std::vector<Line> sorted = unusual_first(map);
  const NodeLines lines = sorted;
  Html body = markup("{}<p class='lead'>{}</p>{}", {if_any("<h3>{}</h3>", map.title), map.meaning, legend(map)});
  if (lines.size() <= most_in_table) return body += numbers(lines, map.columns);
  const std::size_t odd =
      lines.size() - static_cast<std::size_t>(std::ranges::count(lines, Anomaly::none, &Line::anomaly));
  const std::size_t in_table = std::min(odd, most_in_table);
  if (odd != 0) {
    body += markup("<h4>Standing out: {} of {}</h4>{}",
                   {std::to_string(odd), counted(lines.size(), "node"), numbers(lines.first(in_table), map.columns)});
  }
  body += strips("Also standing out: " + counted(odd - in_table, "node"), lines.subspan(in_table, odd - in_table), map);
  return body += strips("Not standing out: " + counted(lines.size() - odd, "node"), lines.subspan(odd), map);
}

}  // namespace

double whole_percent(double share) {
  return std::clamp(std::round(100 * share), 0.0, 99999.0) / 100;
}

bool is_low(double share) {
  return share < steps[2];
}

std::string shade_of(double share) {
  return "h" + std::to_string(std::ranges::upper_bound(steps, share) - steps.begin());
}

Html colour_scale() {
  return markup(
      "<span><i class='h0'></i>under 50</span><span><i class='h1'></i>50–74</span>"
      "<span><i class='h2'></i>75–89</span><span><i class='h3'></i>90–96</span>"
      "<span><i class='h4'></i>97–109</span><span><i class='h5'></i>110 and over</span>");
}

Html heat_maps(const Document& document) {
  Html maps;
  for (const HeatMap& map : read_heat_maps(document)) maps += draw(map);
  return maps;
}

}  // namespace fabricgate::report::html
