#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>

#include "base/pattern_set.hpp"
#include "judge/hang/evidence.hpp"
#include "judge/logs/run.hpp"

namespace fabricgate::judge {

class RepeatCounter;
class Section;

// Turns lines of logs into runs. Sources may come in any order, and interleaved.
class LogReader {
 public:
  // The reader records the lines that match these patterns in `Run::pattern_matches`.
  explicit LogReader(const PatternSet& watched);
  ~LogReader();

  // `host`, if given, overrides the host name in the source's NCCL lines.
  std::size_t add_source(std::string name, std::string host = {});
  // Marks a source that may repeat a run from another source, as nccl-tests' JSON repeats its text output. If the
  // source does repeat a run, its table is dropped.
  void mark_as_possible_duplicate(std::size_t source);
  bool newest_source_has_evidence() const;

  void read_line(std::size_t source, std::uint64_t number, std::string_view line);
  // Counts the lines that only repeat a connection, and calls `read_other` with the index of each other line, in order.
  void skip_repeats(std::size_t source, std::span<const std::string_view> lines,
                    const std::function<void(std::size_t)>& read_other);
  // Splits `text` into lines, and numbers them from where the last call stopped.
  void read_text(std::size_t source, std::string_view text);

  // Adds the lines of PyTorch's watchdog and NCCL's RAS reports, from every source.
  void add_hang_lines(HangEvidence& evidence) const;

  // Returns one run for each results table. A log with no table joins the run whose table lists its processes. The
  // remaining logs form one more run. Output that surrounds a run is in its `other_jobs`.
  std::vector<Run> finish();

 private:
  struct Source {
    std::string name;
    std::string host;
    std::uint64_t lines = 0;
    Section* section = nullptr;
  };

  void begin_section(Source& source);

  const PatternSet& watched_;
  std::unique_ptr<RepeatCounter> repeats_;
  std::vector<std::uint64_t> keys_;
  std::deque<Source> sources_;
  std::vector<std::unique_ptr<Section>> sections_;
};

}  // namespace fabricgate::judge
