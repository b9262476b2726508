// A node-by-rail heat map. heat_cells.cpp fills it from a result, and heat_map.cpp draws it.
#pragma once

#include "report/html/parts.hpp"

namespace fabricgate::report::html {

struct Cell {
  std::string text;              // empty if nothing was measured for this cell
  std::optional<double> share;   // the value as a fraction of the usual value; it sets the colour
  std::optional<Severity> flag;  // set if an error or a warning is about this cell
  std::string detail;            // the tooltip
};

struct HeatRow {
  std::string status;                 // the node's class in a search, or the severity of a finding about the whole node
  std::map<std::string, Cell> cells;  // by column
};

struct HeatMap {
  std::string title;
  std::string meaning;  // explains the number in a cell
  bool graded = true;   // true if the numbers in the cells are percentages
  std::vector<std::string> columns;
  std::map<std::string, HeatRow> rows;  // by node
};

std::vector<HeatMap> read_heat_maps(const Document& document);

// A share is the value as a fraction of the usual value. It is rounded, so that the colour agrees with the number.
double whole_percent(double share);
bool is_low(double share);
// The CSS class of a share's colour, and the legend of these colours.
std::string shade_of(double share);
Html colour_scale();

// Compares digits as numbers, so that mlx5_2 comes before mlx5_10.
bool in_name_order(const std::string& one, const std::string& other);

}  // namespace fabricgate::report::html
