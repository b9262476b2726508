// Lays out a description as Markdown that fits in a GitHub comment.
#include <cctype>

#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "report/description/description.hpp"
#include "report/formats.hpp"

namespace fabricgate::report {
namespace {

constexpr Detail markdown_detail{.extended = true, .sizes_of_one_check = 8, .sizes_of_several_checks = 0};

// A GitHub comment may have 65,536 characters. This limit leaves room for the verdict, the footer and the notes on what
// was cut.
constexpr std::size_t room_for_content = 48000;
constexpr std::size_t longest_table = 8000;
constexpr std::size_t longest_text = 600;
constexpr std::size_t most_findings_of_one_id = 5;

// Cuts a long text short, but never inside a UTF-8 character.
std::string clipped(std::string_view given) {
  std::string text = printable(given);
  if (text.size() <= longest_text) return text;
  std::size_t end = longest_text;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0U) == 0x80U) --end;
  return text.substr(0, end) + "...";
}

// Escapes text for any place but the start of a line. An underscore inside a word, as in mlx5_0, needs no escape.
std::string plain(std::string_view given) {
  const std::string text = clipped(given);
  const auto in_word = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    const bool links = rest.starts_with("://") || (text[at] == '.' && escaped.ends_with("www"));
    const bool emphasises = text[at] == '_' && !(in_word(at - 1) && in_word(at + 1));
    if (links || emphasises || contains("\\`*[]<>|&~$#@", rest.substr(0, 1))) escaped += '\\';
    escaped += text[at];
  }
  return escaped;
}

std::string code(std::string_view given) {
  const std::string text = clipped(given);
  std::string fence = "`";
  while (contains(text, fence)) fence += '`';
  const char* space = fence.size() > 1 || text.empty() ? " " : "";
  return fence + space + text + space + fence;
}

// Like plain(), but also escapes what would begin a list, a rule or a code block at the start of a line.
std::string plain_line(std::string_view given) {
  std::string text = plain(trim(given));
  const std::size_t after_digits = text.find_first_not_of("0123456789");
  if (after_digits != std::string::npos && has(std::string_view(after_digits == 0 ? "-+=" : ".)"), text[after_digits]))
    text.insert(after_digits, "\\");
  return text;
}

// Joins as many parts as fit in `room`, and adds a note that counts the omitted parts. `hidden` is the number of parts
// that the caller has already omitted.
std::string as_many_as_fit(const Lines& parts, std::size_t room, std::string_view noun, std::size_t hidden = 0) {
  std::string text;
  std::size_t shown = 0;
  while (shown < parts.size() && text.size() + parts[shown].size() <= room) text += parts[shown++];
  hidden += parts.size() - shown;
  return hidden == 0 ? text : text + "\nAnd " + counted(hidden, noun) + "; `--format json` has them all.\n";
}

std::string markdown_row(const Lines& cells) {
  return "| " + join(cells, " | ") + " |\n";
}

std::string markdown_table(const Table& table, std::size_t room) {
  if (table.rows.empty()) return "";
  const bool has_notes =
      std::ranges::any_of(table.rows, [](const TableRow& row) { return !row.mark.empty() || !row.notes.empty(); });
  Lines titles;
  for (const Column& column : table.columns) titles.push_back(plain(column.title));
  if (has_notes) titles.emplace_back("Note");
  Lines rows;
  for (const TableRow& row : table.rows) {
    Lines cells;
    for (const TableCell& cell : row.cells)
      cells.push_back(plain(cell.style == CellStyle::status ? in_capitals(cell.text) : cell.text));
    Lines notes = row.notes;
    if (!row.mark.empty()) notes.insert(notes.begin(), row.mark);
    if (has_notes) cells.push_back(plain(join(notes, "; ")));
    rows.push_back(markdown_row(cells));
  }
  const auto paragraph = [](const std::string& text) { return text.empty() ? "" : "\n" + plain_line(text) + "\n"; };
  return paragraph(table.caption) + "\n" + markdown_row(titles) + markdown_row(Lines(titles.size(), "---")) +
         as_many_as_fit(rows, std::min(room, longest_table), "more row") + paragraph(table.omitted);
}

// Writes a field as a list item. Any lines after the first become nested items.
std::string markdown_field(const Field& field, const std::string& indent) {
  std::string text;
  for (const std::string& line : field.lines) {
    const bool quoted = field.style == FieldStyle::quoted;
    text += text.empty() ? indent + "- " + plain_line(field.label) + ": " + (quoted ? code(line) : plain(line))
                         : indent + "  - " + (quoted ? code(line) : plain_line(line));
    text += "\n";
  }
  return text;
}

std::string code_block(const Lines& lines, std::size_t room) {
  if (lines.empty()) return "";
  std::string text;
  std::size_t shown = 0;
  // A line is never cut short, because the reader may copy it into a shell.
  for (; shown < lines.size() && text.size() + lines[shown].size() < room; ++shown)
    text += printable(lines[shown]) + "\n";
  std::string fence = "```";
  while (contains(text, fence)) fence += '`';
  return "\n" + fence + "\n" + text + fence + "\n" + as_many_as_fit({}, 0, "more line", lines.size() - shown);
}

// The list, the code and the table are each cut to `room`.
std::string markdown_block(const Block& block, std::size_t room) {
  std::string text;
  if (!block.title.empty() || !block.status.empty()) {
    text = "\n#### " + (block.status.empty() ? "" : in_capitals(block.status) + ": ") + plain(block.title) +
           (block.subtitle.empty() ? "" : " - " + plain(block.subtitle)) + "\n";
  }
  Lines items;
  for (const std::string& line : block.lines) items.push_back("- " + plain_line(line) + "\n");
  for (const Field& field : block.fields) {
    if (!field.lines.empty()) items.push_back(markdown_field(field, ""));
  }
  if (!items.empty()) text += "\n" + as_many_as_fit(items, room, "more line");
  return text + code_block(block.verbatim, room) + markdown_table(block.table, room);
}

std::string markdown_section(const Section& section, std::size_t room) {
  Lines blocks;
  blocks.reserve(section.blocks.size());
  for (const Block& block : section.blocks) blocks.push_back(markdown_block(block, room / 2));
  return "\n### " + section.title + "\n" + as_many_as_fit(blocks, room, "more item");
}

std::string markdown_finding(const FoldedFinding& finding) {
  std::string text = "- **" + std::string(name_of(finding.severity)) + "** " + code(finding.id);
  if (!finding.nodes.empty()) text += " on " + code(fold_hosts(finding.nodes));
  if (finding.device) text += " " + code(*finding.device);
  if (!finding.checks.empty()) text += " (" + finding.checks + ")";
  text += ": " + plain(finding.message) + "\n";
  for (const Field& field : finding.details) text += markdown_field(field, "  ");
  return text;
}

std::string markdown_findings(std::vector<FoldedFinding> findings, std::size_t room) {
  if (findings.empty()) return "";
  std::ranges::stable_sort(findings, {}, &FoldedFinding::severity);
  std::map<std::string, std::size_t> count_by_id;
  Lines items;
  for (const FoldedFinding& finding : findings) {
    if (++count_by_id[finding.id] <= most_findings_of_one_id) items.push_back(markdown_finding(finding));
  }
  return "\n### Findings\n\n" + as_many_as_fit(items, room, "more finding", findings.size() - items.size());
}

std::string markdown_reasons(const ResultDescription& description) {
  std::string text = description.headline.empty() ? "" : "\n**Why:** " + plain(description.headline) + "\n";
  if (!description.reason.empty()) text += "\n" + plain_line(description.reason) + "\n";
  return text;
}

// Each part gets an equal share of the room that the parts before it left unused.
std::string markdown_content(const ResultDescription& description, std::size_t room) {
  Lines summary;
  for (const Block& block : description.summary) summary.push_back(markdown_block(block, room / 6));
  std::string text = as_many_as_fit(summary, room / 2, "more item");
  std::size_t parts_left = description.sections.size() + (description.findings.empty() ? 0 : 1);
  const auto next_share = [&] { return (room - std::min(room, text.size())) / parts_left--; };
  for (const Section& section : description.sections) text += markdown_section(section, next_share());
  if (!description.findings.empty()) text += markdown_findings(description.findings, next_share());
  for (const Field& pointer : description.pointers)
    text += "\n" + pointer.label + ": " + code(pointer.lines.front()) + "\n";
  return text;
}

}  // namespace

std::string render_markdown(const Document& document) {
  const Result& result = document.result;
  const ResultDescription description = describe(document, markdown_detail);
  std::string text = "## " + in_capitals(description.outcome) + ": fabricgate " + plain(command_name(result)) +
                     (description.subject.empty() ? "" : ", " + plain(description.subject)) + "\n" +
                     markdown_reasons(description);
  if (!description.meaning.empty()) text += "\n" + description.meaning + "\n";
  for (const Field& notice : description.notices)
    text += "\n**" + notice.label + ".** " + plain(join(notice.lines, " ")) + "\n";
  text += markdown_content(description, room_for_content);
  if (!result.provenance) return text;
  const Field origin = describe_origin(*result.provenance);
  return text + "\n" + plain(origin.label) + ": " + code(origin.lines.front()) + "\n";
}

}  // namespace fabricgate::report
