// Lays out the blocks of a description as HTML.
#include "fabricgate/text.hpp"
#include "report/html/parts.hpp"

namespace fabricgate::report::html {
namespace {

Html field_value(const Field& field) {
  if (field.style == FieldStyle::quoted) return if_any("<pre>{}</pre>", join(field.lines, "\n"));
  Html value;
  for (const std::string& line : field.lines)
    value += field.style == FieldStyle::key ? if_any("<div><b>{}</b></div>", line) : if_any("<div>{}</div>", line);
  return value;
}

Html spread_bar(const std::optional<Spread>& spread) {
  if (!spread) return "no valid result";
  const auto across = [](double fraction) { return tenths(100 * fraction) + "%"; };
  return markup(
      "<svg width='100%' height='14' aria-hidden='true'><rect width='{}' height='14' fill='#8fb8e0'/>"
      "<line class='spread' x1='{}' x2='{}' y1='7' y2='7'/></svg>",
      {across(spread->median), across(spread->min), across(spread->max)});
}

// Lets a long list of hosts, such as gpu[03,17,22], wrap after a comma rather than inside a number.
Html breakable(std::string_view text) {
  Html pieces;
  for (std::size_t end = 0; (end = text.find(',') + 1) != 0;) {
    pieces += text.substr(0, end);
    text.remove_prefix(end);
    if (!text.starts_with(' ')) pieces += markup("<wbr>");
  }
  return pieces += text;
}

Html cell_content(const TableCell& cell) {
  if (cell.style == CellStyle::status) return badge(cell.text);
  if (cell.style == CellStyle::alarm) return markup("<b class='badge error'>{}</b>", {cell.text});
  if (cell.style == CellStyle::doubt) return markup("<b class='badge undecided'>{}</b>", {cell.text});
  if (cell.style == CellStyle::good) return markup("<span class='good'>{}</span>", {cell.text});
  if (cell.style == CellStyle::key) return markup("<b>{}</b>", {breakable(cell.text)});
  return cell.text == "-" ? Html("–") : breakable(cell.text);
}

// Short cells must not be squeezed, and long ones must be free to wrap anywhere.
const char* cell_class(const Column& column, const TableCell& cell) {
  constexpr std::size_t longest_unwrapped = 14;
  if (column.numeric) return "n";
  return cell.text.size() > longest_unwrapped ? "prose" : "";
}

Html body_row(const Table& content, const TableRow& row, bool with_bar) {
  Html cells;
  for (std::size_t index = 0; index < row.cells.size(); ++index) {
    cells += markup("<td class='{}'>{}{}</td>",
                    {cell_class(content.columns[index], row.cells[index]), cell_content(row.cells[index]),
                     if_any(" <span class='soft'>{}</span>", index == 0 ? row.mark : "")});
    if (index == 0 && with_bar) cells += markup("<td class='bar'>{}</td>", {spread_bar(row.spread)});
  }
  Html line = markup("<tr class='{}{}'>{}</tr>\n", {row.key ? "key" : "", row.notes.empty() ? "" : " noted", cells});
  if (row.notes.empty()) return line;
  return markup("{}<tr><td></td><td class='prose soft' colspan='{}'>{}</td></tr>\n",
                {line, std::to_string(row.cells.size() - (with_bar ? 0 : 1)), field_value({.lines = row.notes})});
}

Html captioned_table(const Table& content, bool with_bars) {
  if (content.rows.empty()) return {};
  Html headings;
  for (const Column& column : content.columns) {
    const bool first = headings.empty();
    headings += markup("<th class='{}'>{}</th>", {column.numeric ? "n" : "", column.title});
    if (first && with_bars) headings += markup("<th>Median, with a line from min to max</th>");
  }
  Html rows;
  for (const TableRow& row : content.rows) rows += body_row(content, row, with_bars);
  return markup("{}{}{}", {if_any("<p class='lead'>{}</p>", content.caption), table(headings, rows),
                           if_any("<p class='soft'>{}</p>", content.omitted)});
}

Html block_heading(const Block& block) {
  if (block.title.empty() && block.status.empty()) return {};
  return markup("<h3>{}{}{}</h3>\n", {block.status.empty() ? Html() : markup("{} ", {badge(block.status)}), block.title,
                                      if_any(" <span class='soft'>{}</span>", block.subtitle)});
}

Html block_content(const Block& block) {
  const bool as_list = block.kind == BlockKind::ticket || block.lines.size() > 1;
  Html content = as_list ? bullets(block.lines) : if_any("<p>{}</p>", join(block.lines));
  content += field_list(block.fields);
  const std::string verbatim = join(block.verbatim, "\n");
  content += block.kind == BlockKind::command_line ? if_any("<pre id='command'>{}</pre>", verbatim)
                                                   : if_any("<pre>{}</pre>", verbatim);
  if (block.chart != nullptr) content += busbw_chart(*block.chart);
  content += scale_chart(block.curves);
  if (block.pair_maps != nullptr) content += pair_maps(*block.pair_maps);
  return content += captioned_table(block.table, block.kind == BlockKind::sweep);
}

// The CSS class of a block that has a layout of its own; empty for any other.
std::string_view block_class(BlockKind kind) {
  static const std::map<BlockKind, std::string_view> classes{
      {BlockKind::check, "check"},       {BlockKind::key_facts, "facts"},   {BlockKind::obstacles, "obstacles"},
      {BlockKind::criteria, "criteria"}, {BlockKind::untested, "untested"}, {BlockKind::node_table, "by-stage"},
      {BlockKind::history, "history"}};
  return classes.contains(kind) ? classes.at(kind) : "";
}

}  // namespace

Html field_list(const std::vector<Field>& fields) {
  Html items;
  for (const Field& field : fields) {
    if (const Html value = field_value(field); !value.empty())
      items += markup("<dt>{}</dt><dd>{}</dd>\n", {field.label, value});
  }
  return if_any("<dl>{}</dl>\n", items);
}

Html blocks(const std::vector<Block>& all) {
  Html body;
  for (const Block& block : all) {
    if (block.kind == BlockKind::path_matrix) continue;  // path_matrices() draws it in colour
    const Html whole = markup("{}{}", {block_heading(block), block_content(block)});
    if (block.kind == BlockKind::ticket) {
      body += markup("<article class='{}'>{}</article>\n", {block.status, whole});
    } else {
      const std::string_view name = block_class(block.kind);
      body += name.empty() ? whole : markup("<div class='{}'>{}</div>\n", {name, whole});
    }
  }
  return body;
}

}  // namespace fabricgate::report::html
