#include "judge/logs/row_reader.hpp"

#include <cmath>

#include "base/error.hpp"

namespace fabricgate::judge {
namespace {

using Words = std::vector<std::string_view>;
constexpr std::size_t most_rows = 200000;

Words words_of(std::string_view text) {
  Words words;
  for (Scanner scan{text}; !(text = scan.word()).empty();) words.push_back(text);
  return words;
}

bool is_type(std::string_view word) {
  if (word.front() < 'a') return false;
  for (const std::string_view stem : {"float", "double", "half", "int", "uint", "bfloat", "f8", "fp", "bf", "char"}) {
    if (word.starts_with(stem) && (word.size() == stem.size() || is_digit(word[stem.size()]))) return true;
  }
  return false;
}

// A size with many digits can fill its column, which leaves no space after the launcher's prefix.
std::optional<std::uint64_t> size_in(std::string_view word) {
  return to_number<std::uint64_t>(word.substr(word.find_last_of(":|]>\"") + 1));
}

// Finds a row's leading columns, "size count type", and returns the index of the type in `words`.
std::optional<std::size_t> find_lead(const Words& words) {
  for (std::size_t index = 2; index < words.size(); ++index) {
    if (is_type(words[index]) && to_number<std::uint64_t>(words[index - 1]) && size_in(words[index - 2])) return index;
  }
  return std::nullopt;
}

struct Cell {
  std::optional<double> value;  // null for N/A
  bool ends_run = false;        // other output is glued to the end of this cell
};

std::optional<Cell> parse_cell(std::string_view word) {
  if (word.starts_with("N/A")) return Cell{std::nullopt, word.size() > 3};
  double value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  const bool whole = end == word.end();
  const bool is_word = !is_digit(word.front()) && word.front() != '-';
  if (error != std::errc() || (!whole && (is_word || contains(":-./,", {end, 1})))) return std::nullopt;
  return Cell{value, !whole && *end != '*'};
}

std::size_t run_length(const Words& words, std::size_t start) {
  std::size_t end = start;
  while (end < words.size()) {
    const auto cell = parse_cell(words[end]);
    if (!cell) break;
    ++end;
    if (cell->ends_run) break;
  }
  return end - start;
}

}  // namespace

bool RowReader::read_names(std::string_view line) {
  const Words words = words_of(line);
  if (!has(words, "size") || !has(words, "algbw") || !has(words, "busbw")) return false;
  has_root_ = has(words, "root");
  counts_wrong_ = !has(words, "error");
  half_width_ = has(words, "i_min") ? 8 : 4;
  halves_ = static_cast<int>(std::ranges::count(words, "busbw"));
  return true;
}

bool RowReader::begins_row(std::string_view text) {
  return find_lead(words_of(text)).has_value();
}

bool RowReader::read(std::string_view text, const Place& place, Table& table) {
  // mpirun --tag-output puts this tag before each piece of a row, even in the middle of a line.
  constexpr std::string_view tag = "<stdout>:";
  const std::size_t rows_before = table.rows.size();
  bool any = false;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t end = std::min(rest.find(tag), rest.size());
    any = read_piece(rest.substr(0, end), place, table) || any;
    rest.remove_prefix(std::min(end + tag.size(), rest.size()));
  }
  if (any && (open_ || table.rows.size() > rows_before)) {
    Quote& quote = open_ ? open_->quote : table.rows.back().quote;
    if (quote.line == place.line) quote = place.quote(text);
  }
  return any;
}

bool RowReader::read_piece(std::string_view piece, const Place& place, Table& table) {
  const Words words = words_of(piece);
  const auto lead = find_lead(words);
  if (!lead && !open_) return false;
  std::size_t start = lead ? *lead + 1 : 0;
  std::size_t length = 0;
  if (lead) {
    flush(table);
    if (table.rows.size() + table.broken_rows.size() >= most_rows) {
      throw Error("input.limit"_id, place.file + ": a table has more than " + counted(most_rows, "row"));
    }
    open_ = Row{.bytes = *size_in(words[*lead - 2]), .quote = place.quote(piece)};
    if (start < words.size() && !parse_cell(words[start])) table.reduces = words[start++] != "none";
    length = run_length(words, start);
    if (length > 0 && has_root_.value_or(length % half_width_ == 1)) {
      table.has_root = !words[start++].starts_with('-');
      --length;
    }
  } else {
    while (start < words.size() && (length = run_length(words, start)) < half_width_)
      start += std::max<std::size_t>(length, 1);
    if (length < half_width_) return false;
    // Any extra numbers at the start belong to a prefix, such as a time in seconds.
    start += length % half_width_;
  }
  for (; length >= half_width_ && open_; length -= half_width_, start += half_width_) take_half(&words[start], table);
  return true;
}

void RowReader::take_half(const std::string_view* cells, Table& table) {
  const auto figure = [cells](std::size_t column) { return parse_cell(cells[column])->value; };
  const auto is_valid = [](std::optional<double> value) { return value && std::isfinite(*value) && *value >= 0; };
  if (halves_read_ == 0) {
    if (!is_valid(figure(0)) || !is_valid(figure(1)) || !is_valid(figure(2))) return flush(table);
    open_->time_us = *figure(0);
    open_->algbw_gbs = *figure(1);
    open_->busbw_gbs = *figure(2);
  }
  if (halves_read_ == 1 && is_valid(figure(0)) && is_valid(figure(1)) && is_valid(figure(2))) {
    table.in_place_rows[table.rows.size()] = {
        .bytes = open_->bytes, .time_us = *figure(0), .algbw_gbs = *figure(1), .busbw_gbs = *figure(2)};
  }
  table.busbw_cells.push_back(figure(2).value_or(0));
  if (halves_read_ == 1 && !figure(3)) table.checks_one_half = table.values_checked;
  if (const auto wrong = figure(3)) {
    table.values_checked = true;
    const bool is_deviation = !counts_wrong_ || (*wrong > 0 && *wrong < 1);
    const double count = is_valid(wrong) ? std::min(*wrong, 1e18) : 1;
    if (!is_deviation) open_->wrong = open_->wrong.value_or(0) + static_cast<std::uint64_t>(count);
  }
  if (++halves_read_ < halves_) return;
  table.rows.push_back(std::move(*open_));
  open_.reset();
  halves_read_ = 0;
}

// Some forks of nccl-tests time only one half, under the usual heading. A torn row looks the same, so the footer's
// average must agree.
void RowReader::finish(Table& table) {
  flush(table);
  if (!table.rows.empty() || first_halves_.size() != table.broken_rows.size() || !table.matches_footer()) return;
  table.rows = std::move(first_halves_);
  table.broken_rows.clear();
}

void RowReader::flush(Table& table) {
  if (open_) table.broken_rows.push_back(open_->quote);
  if (open_ && halves_read_ == 1 && table.rows.empty()) first_halves_.push_back(*open_);
  // The row's figures are dropped, but a wrong value in its first half must still fail the run.
  if (open_ && open_->wrong.value_or(0) != 0) table.wrong_values = open_->quote;
  open_.reset();
  halves_read_ = 0;
}

}  // namespace fabricgate::judge
