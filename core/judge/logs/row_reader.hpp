#pragma once

#include "judge/logs/run.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

// Reads the rows of a table. nccl-tests prints a row in three pieces, its leading columns and each half, and other
// output can land between them.
class RowReader {
 public:
  // False if the line is not the one that names the columns.
  bool read_names(std::string_view line);
  // False if the text holds no piece of a row.
  bool read(std::string_view text, const Place& place, Table& table);
  // Gives up the row that was begun, if any.
  void flush(Table& table);

  static bool begins_row(std::string_view text);
  bool in_row() const { return open_.has_value(); }

 private:
  bool read_piece(std::string_view piece, const Place& place, Table& table);
  void take_half(const std::string_view* cells, Table& table);

  std::optional<bool> has_root_;
  bool counts_wrong_ = true;  // up to 2.11 the column is a deviation, and only the footer judges it
  std::size_t half_width_ = 4;
  int halves_ = 2;
  std::optional<Row> open_;
  int halves_read_ = 0;
};

}  // namespace fabricgate::judge
