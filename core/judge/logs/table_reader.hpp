#pragma once

#include "judge/logs/row_reader.hpp"

namespace fabricgate::judge {

// Reads one run of nccl-tests or rccl-tests: its heading, its table and its footer.
class TableReader {
 public:
  // Whether the line belongs to the heading of a further run.
  bool is_ended_by(std::string_view line) const;
  // False if the text is no part of a run.
  bool read(std::string_view text, const Place& place);

  // Where a host's name is stuck to the end of a row's piece, the name alone; the heading tells them apart.
  std::string_view host_in(std::string_view stuck, std::uint64_t process) const;
  bool has_run() const { return stage_ != Stage::nothing; }
  bool in_row() const { return rows_.in_row(); }

  // Null if there was no run.
  std::optional<Table> finish();

 private:
  enum class Stage { nothing, version, name, steps, ranks, table };
  static Stage heading_stage(std::string_view comment);
  bool read_heading(std::string_view comment, const Place& place);
  bool read_footer(std::string_view comment, const Place& place);

  Stage stage_ = Stage::nothing;
  Table table_;
  RowReader rows_;
  std::vector<std::string> columns_;
};

}  // namespace fabricgate::judge
