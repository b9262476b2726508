#pragma once

#include "judge/logs/run.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

// Reads the rows of a results table. nccl-tests prints each row in three pieces: the leading columns, the out-of-place
// half and the in-place half. Other output can land between the pieces.
class RowReader {
 public:
  // Reads the column names. Returns false if the line is not the column heading.
  bool read_names(std::string_view line);
  // Returns false if the text holds no piece of a row.
  bool read(std::string_view text, const Place& place, Table& table);
  // If a row is unfinished, records it as broken.
  void flush(Table& table);
  // Call this once, at the end of the table's section.
  void finish(Table& table);

  static bool begins_row(std::string_view text);
  bool in_row() const { return open_.has_value(); }

 private:
  bool read_piece(std::string_view piece, const Place& place, Table& table);
  void take_half(const std::string_view* cells, Table& table);

  std::optional<bool> has_root_;
  // False up to nccl-tests 2.11, where the column holds a numerical error and not a count of wrong values. In those
  // releases, only the footer says whether the values were correct.
  bool counts_wrong_ = true;
  std::size_t half_width_ = 4;
  int halves_ = 2;
  std::optional<Row> open_;
  int halves_read_ = 0;
  std::vector<Row> first_halves_;  // of the broken rows, until a row is whole
};

}  // namespace fabricgate::judge
