#include "judge/hang/hang_files.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/json_tree.hpp"
#include "judge/hang/flight_recorder.hpp"
#include "judge/logs/scan.hpp"

namespace fabricgate::judge {
namespace {

RasRank rank_from_json(const DataView& rank) {
  constexpr std::size_t longest_host = 255;
  const auto number = rank["rank"].count();
  if (!number || *number >= max_ranks) throw DecodeError("not a RAS report: a rank has no number");
  return {.rank = static_cast<int>(*number),
          .node = std::string(rank["host"].text().substr(0, longest_host)),
          .process = static_cast<std::uint64_t>(rank["pid"].count().value_or(0))};
}

RasCommunicator communicator_from_json(const DataView& data, const Place& place) {
  // The text report writes the same hash without 0x, and in 16 digits.
  Scanner hash{data["hash"].text()};
  hash.skip("0x");
  RasCommunicator communicator{.hash = fmt::format("{:0>16}", place.quote(hash.rest).text)};
  communicator.quote = place.quote("communicator " + communicator.hash);
  const DataView missing = data["missing_ranks"];
  for (std::size_t index = 0; index < missing.size(); ++index) {
    // A process that answers may simply have destroyed its part of the communicator.
    const DataView status = missing.at(index)["status"];
    if (status["unresponsive"].count() == 1 || status["considered_dead"].count() == 1)
      communicator.missing.push_back(rank_from_json(missing.at(index)));
  }
  const DataView ranks = data["ranks"];
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    constexpr std::int64_t in_progress = 7;
    const auto error = ranks.at(index)["status"]["async_error"].count().value_or(0);
    if (error != 0 && error != in_progress) communicator.failed.push_back(rank_from_json(ranks.at(index)));
    const DataView counts = ranks.at(index)["collective_counts"];
    for (std::size_t kind = 0; counts.is_dictionary() && kind < counts.size(); ++kind) {
      RasLevel& level = communicator.counts[std::string(counts.key_at(kind))][counts.at(kind).count().value_or(0)];
      ++level.ranks;
      level.listed.push_back(rank_from_json(ranks.at(index)));
    }
  }
  return communicator;
}

// NCCL 2.28.9 leaves out the comma before the status of a missing rank.
std::string with_missing_commas(std::string_view text) {
  constexpr std::string_view key = "\"nvml_dev\": ";
  std::string mended;
  for (Scanner scan{text}; scan.skip_past(key);) {
    if (int device = 0; !scan.number(device) || !trim(scan.rest.substr(0, 64)).starts_with("\"status\"")) continue;
    mended.append(text.substr(0, text.size() - scan.rest.size())).append(",");
    text = scan.rest;
  }
  return mended.append(text);
}

void read_json_document(std::string_view text, const std::string& path, HangEvidence& evidence) {
  const Json json = parse_json(with_missing_commas(text), path, largest_hang_json);
  const DataView data(json);
  if (!json.contains("communicators")) return read_dump(data, path, evidence);
  const Place place{path, 0};
  RasReport report{.source = place.quote("a RAS report")};
  const DataView communicators = data["communicators"];
  for (std::size_t index = 0; index < communicators.size(); ++index)
    report.communicators.push_back(communicator_from_json(communicators.at(index), place));
  evidence.ras_reports.push_back(std::move(report));
}

}  // namespace

bool is_hang_json(std::string_view start) {
  constexpr std::array keys{"\"pg_config\"",      "\"comm_lib_version\"", "\"collective_seq_id\"",
                            "\"profiling_name\"", "\"nccl_comm_state\"",  "\"communicators_count\"",
                            "\"communicators\""};
  start = trim(start).substr(0, 4096);
  return start.starts_with('{') && !start.starts_with("{\"log\":") && !contains(start, "\"fabricgate.") &&
         std::ranges::any_of(keys, [&](const char* key) { return contains(start, key); });
}

void read_hang_file(std::string_view bytes, bool is_pickle, const std::string& path, HangEvidence& evidence) try {
  if (is_pickle) return read_dump(DataView(Pickle(bytes, path).root()), path, evidence);
  // Repeated queries of RAS are often saved to one file. Only the end of a report has a brace at the start of a line.
  constexpr std::string_view report_end = "\n}";
  while (!trim(bytes).empty()) {
    const std::size_t end = bytes.find(report_end);
    const std::string_view document = end == std::string_view::npos ? bytes : bytes.substr(0, end + report_end.size());
    read_json_document(document, path, evidence);
    bytes.remove_prefix(document.size());
  }
} catch (const DecodeError& error) {
  throw Error("input.dump"_id, path + " is " + error.what());
}

void add_unreadable_dump(const std::string& path, HangEvidence& evidence) {
  if (const auto rank = rank_in_path(path))
    evidence.dumps.push_back({.rank = *rank, .record = {.source = {.file = path}}, .readable = false});
}

}  // namespace fabricgate::judge
