#include "model/stored/versioned.hpp"

#include "base/error.hpp"
#include "base/json_tree.hpp"
#include "base/text/text_source.hpp"

namespace fabricgate::inline model {

std::string read_stored_text(const std::string& path) {
  return read_text(path, largest_stored.most).value_or("");
}

void parse_stored(const std::string& text, const std::string& source, const std::string& kind,
                  const std::string& schema, const Limit& size, const std::function<void(const Json&)>& take) {
  const auto refusal = [&](const std::string& reason) {
    return Error("input." + kind, source + " " + reason,
                 "Give a " + kind + " that fabricgate wrote. To read a log, use `fabricgate analyze`.");
  };
  Json json;
  try {
    json = parse_json(text, source, size);
  } catch (const DecodeError& error) {
    throw refusal(std::string("is ") + error.what());
  }
  try {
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
  } catch (const Json::exception& error) {
    throw refusal(std::string("is damaged: ") + error.what());
  } catch (const DecodeError& error) {
    throw refusal(std::string("is damaged: ") + error.what());
  }
}

}  // namespace fabricgate::inline model
