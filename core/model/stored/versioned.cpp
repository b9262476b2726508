#include "model/stored/versioned.hpp"

#include "base/error.hpp"
#include "base/text/text_source.hpp"

namespace fabricgate::inline model {

std::string read_stored_text(const std::string& path) {
  constexpr std::size_t largest = 256U << 20U;
  return read_text(path, largest).value_or("");
}

void parse_stored(const std::string& text, const std::string& source, const std::string& kind,
                  const std::string& schema, const std::function<void(const Json&)>& take) {
  const auto refusal = [&](const std::string& reason) {
    return Error("input." + kind, source + " " + reason,
                 "Give a " + kind + " that fabricgate wrote. To read a log, use `fabricgate analyze`.");
  };
  try {
    const auto shallow = [&](int depth, Json::parse_event_t, Json&) {
      if (depth > 32) throw refusal("is nested too deeply to be a " + kind);
      return true;
    };
    const Json json = Json::parse(text, shallow);
    const std::string stated = json.is_object() && json.contains("schema") && json["schema"].is_string()
                                   ? json["schema"].get<std::string>()
                                   : "";
    if (!stated.starts_with("fabricgate." + kind + "/"))
      throw refusal("is not a valid " + kind + ": it lacks \"schema\": \"" + schema + "\"");
    if (stated != schema)
      throw Error("input." + kind,
                  source + " has the format " + stated + ", from a newer fabricgate; this one reads " + schema,
                  "Read it with that release, or a later one.");
    take(json);
  } catch (const Json::parse_error& error) {
    throw refusal("is not valid JSON: the error is at byte " + std::to_string(error.byte));
  } catch (const Json::exception& error) {
    throw refusal(std::string("is damaged: ") + error.what());
  } catch (const DecodeError& error) {
    throw refusal(std::string("is damaged: ") + error.what());
  }
}

}  // namespace fabricgate::inline model
