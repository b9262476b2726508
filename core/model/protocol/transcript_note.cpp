#include "model/protocol/transcript_note.hpp"

#include "base/json_tree.hpp"

namespace fabricgate::inline model {

std::string to_line(const TranscriptNote& note) {
  Json object = to_json(note);
  for (auto field = object.begin(); field != object.end();) field = field->is_null() ? object.erase(field) : ++field;
  return std::string(note_mark) + dump(object) + "\n";
}

std::optional<TranscriptNote> parse_note(std::string_view json) {
  try {
    TranscriptNote note;
    read_json(parse_json(json, "a note in a transcript", {16U << 20U}), note);
    return note;
  } catch (const DecodeError&) {
    return std::nullopt;
  }
}

}  // namespace fabricgate::inline model
