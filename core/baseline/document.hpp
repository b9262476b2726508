// Reads a document that fabricgate wrote. It throws Error, naming the file, for another format or a newer version.
#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "fabricgate/json.hpp"

namespace fabricgate {

inline constexpr std::size_t largest_document = 256U << 20U;

template <class Document>
Document read_document(const std::string& path, const std::string& kind) {
  const auto refusal = [&](const std::string& reason) {
    return Error("input." + kind, path + " " + reason, "Give a " + kind + " that fabricgate wrote.");
  };
  Document document;
  const std::string known = document.schema;
  try {
    const auto shallow = [&](int depth, Json::parse_event_t, Json&) {
      if (depth > 32) throw refusal("is nested too deeply to be a " + kind);
      return true;
    };
    const Json json = Json::parse(read_file(path, largest_document), shallow);
    const std::string schema = json.is_object() && json.contains("schema") && json["schema"].is_string()
                                   ? json["schema"].get<std::string>()
                                   : "";
    if (!schema.starts_with("fabricgate." + kind + "/"))
      throw refusal("is no " + kind + ": it lacks \"schema\": \"" + known + "\"");
    if (schema != known)
      throw refusal("has the format " + schema + ", from a newer fabricgate; this one reads " + known);
    read_json(json, document);
  } catch (const Json::parse_error& error) {
    throw refusal("is not whole JSON: it breaks at byte " + std::to_string(error.byte));
  } catch (const Json::exception& error) {
    throw refusal(std::string("is damaged: ") + error.what());
  } catch (const DecodeError& error) {
    throw refusal(std::string("is damaged: ") + error.what());
  }
  return document;
}

}  // namespace fabricgate
