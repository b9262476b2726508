// Draws the maps of pairs. Only the cells that were tried are written, each with its place in a grid.
#include "report/html/pair_map.hpp"

#include <fmt/format.h>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/html/heat_map.hpp"

namespace fabricgate::report::html {
namespace {

constexpr std::size_t most_pair_maps = 6;
constexpr std::size_t most_lines_with_numbers = 24;

// Long names lose the start and the end that they all share, up to a hyphen or a dot, so that what differs is seen.
Lines line_labels(const std::vector<MapLine>& lines) {
  constexpr int most_pieces = 8;
  const auto is_long = [](const std::string& name) { return name.size() > 16; };
  Lines names;
  for (const MapLine& line : lines) names.push_back(line.nodes.front());
  const auto drop_shared = [&](auto shared_piece, auto drop) {
    for (int count = 0; count < most_pieces && std::ranges::any_of(names, is_long); ++count) {
      const std::string piece = shared_piece(names.front());
      const auto shares = [&](const std::string& name) { return name != piece && shared_piece(name) == piece; };
      if (piece.empty() || !std::ranges::all_of(names, shares)) return;
      for (std::string& name : names) drop(name, piece.size());
    }
  };
  drop_shared([](const std::string& name) { return name.substr(std::min(name.find('.'), name.size())); },
              [](std::string& name, std::size_t size) { name.resize(name.size() - size); });
  drop_shared([](const std::string& name) { return name.substr(0, name.find_first_of("-.") + 1); },
              [](std::string& name, std::size_t size) { name.erase(0, size); });
  return names;
}

Html map_axes(const std::vector<MapLine>& lines) {
  const Lines labels = line_labels(lines);
  Html drawn;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const MapLine& line = lines[index];
    const std::string label =
        labels[index] + (line.nodes.size() == 1 ? "" : fmt::format(" +{}", line.nodes.size() - 1));
    const std::string place = std::to_string(index + 2);
    const char* status = line.faulty ? "faulty" : "";
    drawn += markup(
        "<span class='row {}' style='grid-area:{}/1' title='{}'>{}</span>"
        "<span class='column {}' style='grid-area:1/{}'>{}</span>\n",
        {status, place, fold_hosts(line.nodes), label, status, place, label});
  }
  return drawn;
}

Html group_outlines(const std::vector<MapLine>& lines) {
  Html drawn;
  for (std::size_t first = 0, end = 0; first < lines.size(); first = end) {
    while (end < lines.size() && lines[end].group == lines[first].group) ++end;
    if (lines[first].group)
      drawn += markup("<b style='grid-area:{}'></b>", {fmt::format("{0}/{0}/{1}/{1}", first + 2, end + 2)});
  }
  return drawn;
}

Html pair_cells(const PairMap& map, bool with_numbers) {
  Html drawn;
  for (const auto& [place, cell] : map.cells) {
    const double share = cell.gbs && map.typical_gbs > 0 ? whole_percent(*cell.gbs / map.typical_gbs) : 0;
    const std::string text = !cell.gbs ? "×" : with_numbers ? fmt::format("{:.0f}", 100 * share) : "";
    std::string tooltip;
    // In a large map, tooltips on the healthy cells would be most of the file.
    if (with_numbers || is_low(share)) {
      tooltip = cell.one + " + " + cell.other + ": " + (cell.gbs ? figure(cell.gbs) + " GB/s" : "failed") +
                (cell.pairs == 1 ? "" : ", the worst of " + counted(cell.pairs, "pair"));
    }
    const auto draw_at = [&](std::size_t row, std::size_t column) {
      drawn += markup(
          "<i class='{}' style='grid-area:{}/{}'{}>{}</i>",
          {shade_of(share), std::to_string(row + 2), std::to_string(column + 2), if_any(" title='{}'", tooltip), text});
    };
    draw_at(place.first, place.second);
    if (place.first != place.second) draw_at(place.second, place.first);
  }
  return drawn;
}

std::string pair_map_meaning(const Localization& search, const std::vector<MapLine>& lines) {
  std::string text = "Each cell is a pair's best busbw on all its NICs, in percent of a typical pair.";
  if (std::ranges::any_of(lines, [](const MapLine& line) { return line.nodes.size() > 1; })) {
    text +=
        " A label such as +7 means that 7 more nodes share the row or column, and a cell then shows its worst pair.";
  }
  if (std::ranges::any_of(lines, [](const MapLine& line) { return line.group.has_value(); }))
    text += " Each outline is a group that is fast within and slow to the others.";
  if (!search.faulty.empty()) text += " The faulty nodes come last, in orange.";
  return text;
}

std::string pair_map_caption(const Localization& search, const PairMap& map) {
  const std::string check = map.check.empty() && search.method ? search.method->check : map.check;
  const bool has_threshold = map.check.empty() && search.slow_below_gbs;
  return (check.empty() ? "A" : check + ": a") + " typical pair reaches " + figure(map.typical_gbs) + " GB/s" +
         (has_threshold ? ", and below " + figure(search.slow_below_gbs) + " is slow." : ".");
}

}  // namespace

Html pair_maps(const Localization& search) {
  const std::vector<MapLine> lines = map_lines(search);
  std::vector<PairMap> maps = read_pair_maps(search, lines);
  if (maps.empty()) return {};
  const std::size_t hidden = maps.size() - std::min(maps.size(), most_pair_maps);
  maps.resize(maps.size() - hidden);
  const Html axes = map_axes(lines);
  Html figures;
  for (const PairMap& map : maps) {
    figures += markup(
        "<figure><figcaption>{}</figcaption><div class='scroll'><div class='pairs' style='--lines:{}'>\n"
        "{}<u></u>{}{}</div></div></figure>\n",
        {pair_map_caption(search, map), std::to_string(lines.size()), axes,
         pair_cells(map, lines.size() <= most_lines_with_numbers), group_outlines(lines)});
  }
  return markup(
      "<p class='lead'>{}</p><div class='legend'>{}<span><i class='untried'></i>not tried</span>"
      "<span><b>×</b> failed at least once</span></div>\n<div class='maps'>{}</div>{}",
      {pair_map_meaning(search, lines), colour_scale(), figures,
       if_any("<p class='soft'>The JSON result has the trials of {}.</p>",
              hidden == 0 ? "" : counted(hidden, "more check"))});
}

}  // namespace fabricgate::report::html
