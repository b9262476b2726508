#pragma once

#include <deque>
#include <memory>

#include "base/pattern_set.hpp"
#include "judge/logs/run.hpp"

namespace fabricgate::judge {

class RepeatCounter;
class Section;

// Turns lines of logs into runs. Sources may come in any order, and interleaved.
class LogReader {
 public:
  // Lines that fit these patterns become sightings.
  explicit LogReader(const PatternSet& watched);
  ~LogReader();

  // `host`, if given, overrides the name in the source's NCCL lines.
  std::size_t add_source(std::string name, std::string host = {});
  // The source tells a run that another may show too, as nccl-tests' JSON does. It then yields to that one.
  void mark_as_retelling(std::size_t source);
  bool newest_source_has_evidence() const;

  void read_line(std::size_t source, std::uint64_t number, std::string_view line);
  // Numbers the lines itself.
  void read_text(std::size_t source, std::string_view text);

  // One run for each table. Logs with no table join the run that lists their processes, or else form one of their own.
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
  std::deque<Source> sources_;
  std::vector<std::unique_ptr<Section>> sections_;
};

}  // namespace fabricgate::judge
