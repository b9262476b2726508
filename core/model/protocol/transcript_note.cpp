#include "model/protocol/transcript_note.hpp"

#include "fabricgate/json.hpp"

namespace fabricgate::inline model {

std::string to_line(const TranscriptNote& note) {
  Json object = to_json(note);
  for (auto field = object.begin(); field != object.end();) field = field->is_null() ? object.erase(field) : ++field;
  return std::string(note_mark) + dump(object) + "\n";
}

std::optional<TranscriptNote> parse_note(std::string_view json) {
  try {
    return decode<TranscriptNote>(json);
  } catch (const DecodeError&) {
    return std::nullopt;
  }
}

}  // namespace fabricgate::inline model
