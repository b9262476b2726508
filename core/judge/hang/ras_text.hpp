#pragma once

#include <set>

#include "judge/hang/evidence.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {

// Reads the text reports of NCCL's RAS, as `ncclras` prints them. A file may hold several, among other output.
class RasText {
 public:
  // Returns false if the line is not from the part of a report that is about one communicator.
  bool read(std::string_view line, const Place& place);

  std::vector<RasReport> reports;

 private:
  enum class Part { none, missing, errors, counts, other };

  void begin_report(Quote source);
  bool read_heading(std::string_view line, const Place& place);
  void read_counts(Scanner scan, RasCommunicator& communicator);

  std::set<std::string> headings_;
  std::map<std::string, std::size_t> index_of_name_;
  Part part_ = Part::none;
  std::size_t communicator_ = 0;
  std::string collective_;
  std::int64_t count_ = 0;
};

}  // namespace fabricgate::judge
