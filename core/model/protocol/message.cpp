#include "model/protocol/message.hpp"

#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::inline model {
namespace {

// Marks the start of a message. A shell or a library may print to the same stream, even on the same line.
constexpr std::string_view mark = "@fabricgate ";

}  // namespace

std::string to_line(const Message& message) {
  Json object = to_json(message);
  for (auto field = object.begin(); field != object.end();) field = field->empty() ? object.erase(field) : ++field;
  return std::string(mark) + dump(object) + "\n";
}

std::string address_line(std::size_t peer, std::string_view line) {
  return "@" + std::to_string(peer) + " " + std::string(line) + (line.ends_with('\n') ? "" : "\n");
}

std::optional<std::size_t> take_address(std::string_view& line) {
  const std::size_t space = line.find(' ');
  if (!line.starts_with('@') || space == std::string_view::npos) return std::nullopt;
  const auto peer = to_number<std::size_t>(line.substr(1, space - 1));
  if (peer) line.remove_prefix(space + 1);
  return peer;
}

std::optional<Message> from_line(std::string_view line) {
  const std::size_t start = line.find(mark);
  if (start == std::string_view::npos) return std::nullopt;
  try {
    return decode<Message>(line.substr(start + mark.size()));
  } catch (const DecodeError&) {
    return std::nullopt;
  }
}

}  // namespace fabricgate::inline model
