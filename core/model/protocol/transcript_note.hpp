// A run's transcript uses the output format of nccl-tests. Anything that does not fit that format is written as a note:
// a comment line that holds JSON.
#pragma once

#include "model/protocol/rank.hpp"

namespace fabricgate::inline model {

inline constexpr std::string_view note_mark = "# fabricgate ";
inline constexpr int transcript_version = 1;

struct RunHeading {
  int version = transcript_version;
  Engine engine = Engine::nccl;
  std::string library;
  bool staged = false;
  FABRICGATE_FIELDS(version, engine, library, staged)
};

struct LinkNote {
  int rank = 0;
  HostLink link;
  FABRICGATE_FIELDS(rank, link)
};

// A note sets exactly one of these fields.
struct TranscriptNote {
  std::optional<RunHeading> run;
  std::optional<LinkNote> connection;
  std::optional<Finding> finding;
  FABRICGATE_FIELDS(run, connection, finding)
};

std::string to_line(const TranscriptNote& note);
// `json` is the rest of the line after note_mark. Null if it is not a valid note.
std::optional<TranscriptNote> parse_note(std::string_view json);

}  // namespace fabricgate::inline model
