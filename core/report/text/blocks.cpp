#include "report/text/blocks.hpp"

#include <cctype>

#include <fmt/format.h>

#include "fabricgate/text.hpp"

namespace fabricgate::report {
namespace {

enum class Header { none, plain, faint, capitals };

struct TableLayout {
  std::vector<std::string_view> cells;  // a format for each column; the last is used for any further columns
  Header header = Header::faint;
  std::size_t note_indent = 4;
};

TableLayout table_layout(const Block& block) {
  switch (block.kind) {
    case BlockKind::check:
      return {.cells = {"  {:>14}", " {:>12}", " {:>11}", " {:>11}", " {:>7}"}};
    case BlockKind::bad_paths:
      return {.cells = {"  {:<28}", " {:<28}", " {:>9}", " {:>11}"}};
    case BlockKind::sweep:
      return {.cells = {"  {:<12}", " {:>9}", " {:>9}", " {:>9}", " {:>10}"}};
    case BlockKind::soak:
      return {.cells = {"  {:<16}", " {:>6}", " {:>9}", " {:>9}", " {:>9}", "  {:<28}", "  {}"},
              .header = Header::plain};
    case BlockKind::run_kinds:
      return {.cells = {"  {:>6}", " {:>10}", " {:>9}", " {:>12}", " {:>9}", "  {}"}};
    case BlockKind::detected_fabrics:
      return {.cells = {"{:<12}", " {:<10}", " {}"}, .header = Header::none, .note_indent = 24};
    case BlockKind::nearest_nics:
      return {.cells = {"  {:<6}", "{}", "  {}"}, .header = Header::none};
    case BlockKind::plugin_tests:
      return {.cells = {"  {:<8}", " {:<16}", " {}"}, .header = Header::none};
    case BlockKind::plugin_list:
      return {.cells = {"{:<12}", " {:<8}", " {}"}, .header = Header::capitals, .note_indent = 22};
    case BlockKind::explanation_list:
      return {.cells = {"{:<30}", " {}"}, .header = Header::none};
    case BlockKind::obstacles:
      return {.cells = {"  {:<9}", " {}:", " {}", "\n            {}"}, .header = Header::none};
    case BlockKind::stages:
      return {.cells = {"  {:<10}", " {:<12}", " {:>11}", "  {}"}, .header = Header::none};
    case BlockKind::stage_plan:
      return {.cells = {"  {:<10}", " {:>6}", " {:>12}", "  {}"}};
    case BlockKind::links:
      return {.cells = {"  {:<16}", " {:<5}", " {:>11}", "  {:<4}", " {:<16}", " {}"}};
    case BlockKind::path_matrix: {
      TableLayout layout{.cells = std::vector<std::string_view>(block.table.columns.size(), "{:>6}"),
                         .header = Header::plain};
      layout.cells.front() = "  {:<6}";
      layout.cells.back() = "  {}";
      return layout;
    }
    default:
      return {.cells = {"  {:<14}"}};
  }
}

// "Size" becomes "size", but "NICs" and "GPUDirect" keep their capitals.
std::string uncapitalised(std::string label) {
  if (label.size() > 1 && std::islower(static_cast<unsigned char>(label[1])) != 0) label[0] = lower(label[0]);
  return label;
}

std::string indented(const Lines& lines, std::size_t indent) {
  std::string text;
  for (const std::string& line : lines) text += std::string(indent, ' ') + printable(line) + "\n";
  return text;
}

std::string text_row(const std::vector<TableCell>& cells, const TableLayout& layout, const Palette& palette) {
  std::string line;
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const std::string shown = printable(cells[index].text);
    std::string padded = fmt::format(fmt::runtime(layout.cells[std::min(index, layout.cells.size() - 1)]), shown);
    // Colour is added after padding, because its escape codes take no room on the screen.
    if (cells[index].style == CellStyle::status)
      padded.replace(padded.find(shown), shown.size(), palette.paint(tone_of(shown), shown));
    line += padded;
  }
  return line.erase(line.find_last_not_of(" \n") + 1);
}

std::string text_header(const Table& table, const TableLayout& layout, const Palette& palette) {
  if (layout.header == Header::none) return "";
  std::vector<TableCell> titles;
  titles.reserve(table.columns.size());
  for (const Column& column : table.columns)
    titles.push_back({layout.header == Header::capitals ? in_capitals(column.title) : uncapitalised(column.title)});
  const std::string line = text_row(titles, layout, palette);
  return (layout.header == Header::faint ? palette.paint(Tone::faint, line) : line) + "\n";
}

std::string text_table(const Block& block, const Palette& palette) {
  const Table& table = block.table;
  const bool of_sizes = block.kind == BlockKind::check;
  if (table.columns.empty() || (of_sizes && table.rows.empty())) return "";
  const TableLayout layout = table_layout(block);
  std::string text = of_sizes ? "\n" : "";
  if (!table.caption.empty()) text += indented({table.caption}, 2);
  text += text_header(table, layout, palette);
  // A shortened table of sizes omits its first rows, so the note goes above it. Other tables omit their last rows.
  if (of_sizes && !table.omitted.empty()) text += indented({"(" + table.omitted + ")"}, 2);
  for (const TableRow& row : table.rows) {
    text += text_row(row.cells, layout, palette) + (row.mark.empty() ? "" : "  <- " + row.mark) + "\n";
    text += indented(row.notes, layout.note_indent);
  }
  return of_sizes || table.omitted.empty() ? text : text + indented({table.omitted}, 2);
}

std::string text_fields(const Block& block, const Palette& palette) {
  if (block.kind == BlockKind::explanation) return text_details(block.fields, palette);
  const std::size_t label_width = block.kind == BlockKind::node_set ? 8 : block.kind == BlockKind::criteria ? 16 : 10;
  std::string text;
  for (const Field& field : block.fields) {
    std::string label = printable(uncapitalised(field.label));
    for (const std::string& line : field.lines) {
      text += block.kind == BlockKind::selected_fabrics
                  ? label + ": " + palette.paint(Tone::strong, printable(line)) + "\n"
                  : fmt::format("  {:<{}} {}\n", label, label_width, printable(line));
      label.clear();
    }
  }
  return text;
}

std::string text_heading(const Block& block, const Palette& palette) {
  if (block.kind == BlockKind::ticket) {
    const std::string status = in_capitals(block.status.substr(0, 1)) + block.status.substr(1);
    return palette.paint(tone_of(block.status), status + ": " + printable(block.title)) + "\n";
  }
  if (block.title.empty() && block.status.empty()) return "";
  std::string text = palette.paint(Tone::strong, printable(block.title) + (block.kind == BlockKind::list ? ":" : ""));
  if (!block.status.empty()) text += ": " + palette.paint(tone_of(block.status), in_capitals(block.status));
  if (!block.subtitle.empty()) text += "  " + printable(block.subtitle);
  return text + "\n";
}

std::size_t verbatim_indent(BlockKind kind) {
  if (kind == BlockKind::listing) return 0;
  return kind == BlockKind::recipe_snippet ? 4 : 2;
}

}  // namespace

Tone tone_of(std::string_view status) {
  if (status == "pass" || status == "healthy" || status == "accepted") return Tone::good;
  if (status == "fail" || status == "error" || status == "faulty" || status == "rejected") return Tone::bad;
  if (status == "inconclusive" || status == "warning" || status == "undecided") return Tone::caution;
  return Tone::faint;
}

std::string text_details(const std::vector<Field>& fields, const Palette& palette) {
  std::string text;
  for (const Field& field : fields) {
    for (const std::string& line : field.lines) {
      text += field.style == FieldStyle::quoted ? palette.paint(Tone::faint, "    " + printable(line)) + "\n"
                                                : indented({field.label + ": " + line}, 2);
    }
  }
  return text;
}

void append_block(const Block& block, const Palette& palette, std::string& text) {
  const std::string heading = text_heading(block, palette);
  const bool stands_apart = block.kind == BlockKind::sweep || block.kind == BlockKind::detected_fabrics ||
                            block.kind == BlockKind::plugin_list || block.kind == BlockKind::bad_paths ||
                            block.kind == BlockKind::obstacles || block.kind == BlockKind::stage_plan ||
                            (!heading.empty() && block.kind != BlockKind::explanation);
  if (stands_apart && !text.empty()) text += "\n";
  text += heading + indented(block.lines, 2) + text_fields(block, palette) +
          indented(block.verbatim, verbatim_indent(block.kind)) + text_table(block, palette);
}

}  // namespace fabricgate::report
