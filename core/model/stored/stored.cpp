#include "model/stored/stored.hpp"

#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/text/text_source.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/versioned.hpp"

namespace fabricgate::inline model {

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
    throw Error("input.baseline"_id, path + " holds no figures");
  }
  return baseline;
}

std::string link_state_document(const LinkState& state) {
  return dump(to_json(state)) + "\n";
}

LinkState read_link_state(const std::string& path) {
  constexpr Limit largest_state{4U << 20U};
  LinkState state;
  parse_stored(read_text(path, largest_state.most).value_or(""), path, "state", state.schema, largest_state,
               [&](const Json& json) {
                 if (!json.contains("at") || !json.contains("links")) throw DecodeError("it holds no reading");
                 read_json(json, state);
               });
  return state;
}

bool is_result_file(const std::string& path) {
  // Read only regular files, because reading the start of a pipe would consume that data.
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  std::string start(256, '\0');
  std::ifstream(path).read(start.data(), static_cast<std::streamsize>(start.size()));
  return contains(start, "\"fabricgate.result/");
}

}  // namespace fabricgate::inline model
