// A node-by-rail heat map, between the result that it is read from and the page that it is drawn on.
#pragma once

#include "report/html/parts.hpp"

namespace fabricgate::report::html {

struct Cell {
  std::string text;              // empty if it was not measured
  std::optional<double> share;   // of what is usual; it sets the colour
  std::optional<Severity> flag;  // the gravest error or warning about it
  std::string detail;            // shown under the pointer
};

struct HeatRow {
  std::string standing;  // a search's word for the node, or the severity of a finding about the whole of it
  std::map<std::string, Cell> cells;  // by column
};

struct HeatMap {
  std::string title;
  std::string meaning;  // of a cell's number
  bool graded = true;   // its numbers are percentages
  std::vector<std::string> columns;
  std::map<std::string, HeatRow> rows;  // by node
};

std::vector<HeatMap> read_heat_maps(const Document& document);
// As in mlx5_2 before mlx5_10.
bool in_name_order(const std::string& one, const std::string& other);

}  // namespace fabricgate::report::html
