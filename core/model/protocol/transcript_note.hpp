// A run's transcript uses the output format of nccl-tests. Anything that does not fit that format is written as a note:
// a comment line that holds JSON.
#pragma once

#include "model/protocol/host_report.hpp"
#include "model/protocol/rank.hpp"

namespace fabricgate::inline model {

inline constexpr std::string_view note_mark = "# fabricgate ";
inline constexpr int transcript_version = 1;

struct RunHeading {
  int version = transcript_version;
  Engine engine = Engine::nccl;
  std::string library;
  bool staged = false;
  bool cross_rail = false;
  FABRICGATE_FIELDS(version, engine, library, staged, cross_rail)
};

struct LinkNote {
  int rank = 0;
  HostLink link;
  FABRICGATE_FIELDS(rank, link)
};

struct ReportNote {
  int rank = 0;
  HostReport report;
  FABRICGATE_FIELDS(rank, report)
};

// A note sets exactly one of these fields.
struct TranscriptNote {
  std::optional<RunHeading> run;
  std::optional<LinkNote> connection;
  std::optional<Finding> finding;
  std::optional<ReportNote> host;
  FABRICGATE_FIELDS(run, connection, finding, host)
};

std::string to_line(const TranscriptNote& note);
// `json` is the rest of the line after note_mark. Null if it is not a valid note.
std::optional<TranscriptNote> parse_note(std::string_view json);

}  // namespace fabricgate::inline model
