#include "baseline/stored.hpp"

#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate {
namespace {

constexpr std::size_t largest_document = 256U << 20U;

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

}  // namespace

std::string baseline_document(const Baseline& baseline) {
  return dump(to_json(baseline), 2) + "\n";
}

Baseline read_baseline(const std::string& path) {
  auto baseline = read_document<Baseline>(path, "baseline");
  baseline.path = path;
  const auto is_hollow = [](const BaselineCheck& check) {
    return check.sizes.empty() || !(check.sizes.back().busbw_gbs.median > 0);
  };
  if (baseline.checks.empty() || std::ranges::any_of(baseline.checks, is_hollow)) {
    throw Error("input.baseline", path + " holds no figures", "Capture it again.");
  }
  return baseline;
}

bool is_result_file(const std::string& path) {
  // Looking into a pipe would use up its start.
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  std::string start(256, '\0');
  std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
  return contains(start, "\"fabricgate.result/");
}

Result read_result(const std::string& path) {
  return read_document<Result>(path, "result");
}

}  // namespace fabricgate
