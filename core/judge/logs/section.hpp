#pragma once

#include <deque>
#include <unordered_map>

#include "judge/logs/repeat_counter.hpp"
#include "judge/logs/table_reader.hpp"

namespace fabricgate::judge {

// The stretch of one source that holds one run's table, or all of a source that has none.
class Section {
 public:
  explicit Section(std::string name) : source(std::move(name)) {}

  // Later lines with the same `key`, unless it is zero, are only counted.
  void read_nccl(NcclLine& line, const Place& place, const PatternSet& watched, RepeatCounter& repeats,
                 std::uint64_t key);
  void read_other(std::string_view line, const Place& place, const PatternSet& watched);

  std::string source;
  bool retells = false;
  TableReader table;
  std::deque<ProcessLog> processes;
  std::optional<int> nccl_version;
  RunHeading heading;
  std::vector<std::pair<LinkNote, Quote>> links;
  std::vector<Finding> findings;
  std::map<const std::string*, Quote> sightings;  // in lines that are not NCCL's

 private:
  ProcessLog& process_of(std::string_view host, std::uint64_t id, const Place& place);
  void read_note(std::string_view json, const Place& place);

  std::unordered_multimap<std::size_t, ProcessLog*> by_name_;
};

}  // namespace fabricgate::judge
