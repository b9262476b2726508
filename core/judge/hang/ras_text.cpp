#include "judge/hang/ras_text.hpp"

namespace fabricgate::judge {
namespace {

// Parses the end of "Rank 3 -- GPU 3 managed by process 701 on node 192.0.2.11".
RasRank ras_rank(int rank, Scanner scan) {
  RasRank parsed{.rank = rank};
  if (scan.number_after(" by process ", parsed.process) && scan.skip(" on node ")) parsed.node = scan.word();
  return parsed;
}

bool read_launched(Scanner& scan, std::int64_t& count) {
  std::uint32_t launched = 0;
  if (!scan.skip("not launched any") && !(scan.skip("launched up to operation ") && scan.number(launched)))
    return false;
  count = launched;
  return true;
}

}  // namespace

bool RasText::read(std::string_view line, const Place& place) {
  if (line.starts_with("Job summary") && trim(line) == "Job summary") begin_report(place.quote(line));
  if (line.starts_with('#') && read_heading(line, place)) return true;
  if (!line.starts_with("  ")) part_ = Part::none;
  if (part_ == Part::none) return false;
  RasCommunicator& communicator = reports.back().communicators[communicator_];
  Scanner scan{trim(line)};
  int rank = 0;
  if (part_ == Part::missing) {
    if (scan.skip("Rank ") && scan.number(rank) && rank < max_ranks)
      communicator.missing.push_back(ras_rank(rank, scan));
    // The first releases list only the numbers.
    for (bool more = scan.skip("The missing rank") && scan.skip_past(":"); more; more = scan.skip(",")) {
      if (scan.skip_blanks() && scan.number(rank) && rank < max_ranks) communicator.missing.push_back({rank});
    }
  } else if (part_ == Part::errors) {
    if (scan.skip("Rank ") && scan.number(rank) && rank < max_ranks)
      communicator.failed.push_back(ras_rank(rank, scan));
  } else if (scan.skip("Communicator ranks have different ")) {
    collective_ = scan.word();
    part_ = scan.rest.starts_with(" operation counts") ? Part::counts : Part::other;
  } else if (part_ == Part::counts) {
    read_counts(scan, communicator);
  }
  return true;
}

void RasText::begin_report(Quote source) {
  reports.push_back({.source = std::move(source)});
  headings_.clear();
  index_of_name_.clear();
}

// Parses "#0-0 (27a079b828ff1a75) MISMATCH".
bool RasText::read_heading(std::string_view line, const Place& place) {
  Scanner scan{line};
  int number = 0;
  if (!scan.skip("#") || !scan.number(number) || !scan.skip("-") || !scan.number(number) || !scan.skip(" ("))
    return false;
  const std::string hash = place.quote(scan.word(")")).text;
  const bool incomplete = scan.skip(") INCOMPLETE");
  const bool failed = scan.skip(") ERROR");
  if (!incomplete && !failed && !scan.skip(") MISMATCH")) return false;
  // A report has each heading once, so a repeat starts the next of several excerpts.
  const std::string heading(trim(line));
  if (reports.empty() || headings_.contains(heading)) begin_report(place.quote(line));
  headings_.insert(heading);
  std::vector<RasCommunicator>& communicators = reports.back().communicators;
  const auto [known, added] = index_of_name_.try_emplace(heading.substr(0, heading.find(')')), communicators.size());
  if (added) communicators.push_back({.hash = hash, .quote = place.quote(line)});
  communicator_ = known->second;
  part_ = incomplete ? Part::missing : failed ? Part::errors : Part::other;
  return true;
}

// Parses "30 ranks have launched up to operation 640", the ranks listed under such a line, and "Rank 2 has launched".
void RasText::read_counts(Scanner scan, RasCommunicator& communicator) {
  const bool is_one = scan.skip("Rank ");
  int number = 0;
  if (!scan.number(number) || number >= max_ranks) return;
  if (scan.skip(is_one ? " has " : " ranks have ") && read_launched(scan, count_))
    communicator.counts[collective_][count_].ranks = is_one ? 1 : number;
  if (is_one) communicator.counts[collective_][count_].listed.push_back(ras_rank(number, scan));
}

}  // namespace fabricgate::judge
