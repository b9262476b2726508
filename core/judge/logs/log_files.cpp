#include "judge/logs/log_files.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/limit.hpp"
#include "base/text/text_source.hpp"
#include "fabricgate/text.hpp"
#include "judge/hang/hang_files.hpp"
#include "judge/hang/pickle.hpp"
#include "judge/logs/json_run.hpp"
#include "judge/logs/line_splitter.hpp"

namespace fabricgate::judge {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_kept = 16U << 20U;
constexpr Limit largest_json{.most = 128U << 20U, .unit = "bytes of JSON", .memory_share = 128};
constexpr Limit memory_for_logs{
    .most = std::uint64_t{16} << 30U, .unit = "bytes of memory for logs", .memory_share = 4};

std::string read_whole(TextSource& source, std::string_view start, const std::string& name, const Limit& limit) {
  std::string whole;
  for (std::string_view block = start; !block.empty(); block = source.next()) {
    whole += block;
    limit.check(name, whole.size());
  }
  return whole;
}

// A job that is killed leaves some dumps unfinished, so one that cannot be read costs only its rank.
std::optional<Finding> read_hang(TextSource& source, std::string_view start, const std::string& name,
                                 HangEvidence& hang) try {
  const Limit& limit = source.is_pickle() ? Pickle::largest : largest_hang_json;
  read_hang_file(read_whole(source, start, name, limit), source.is_pickle(), name, hang);
  return std::nullopt;
} catch (const Error& error) {
  add_unreadable_dump(name, hang);
  return Finding{.id = "input.dump"_id, .severity = Severity::warning, .message = error.what()};
}

void read_json(TextSource& source, std::string_view start, const std::string& name, LogReader& reader) {
  const std::string document = read_whole(source, start, name, largest_json);
  const std::size_t index = reader.add_source(name);
  reader.mark_as_possible_duplicate(index);
  for (const std::string& line : split(json_run_as_text(document), "\n")) reader.read_line(index, 1, line);
}

// Returns the start of a source. Reads from `block` onwards, until NCCL output appears, the source ends, or the text
// exceeds `most_kept`.
std::string read_start(TextSource& source, std::string_view block, bool& is_nccl) {
  std::string text;
  while (!block.empty()) {
    text += block;
    is_nccl = contains(block, " NCCL INFO ") || contains(block, " NCCL WARN ") || contains(block, "# nThread ");
    if (is_nccl || text.size() > most_kept) break;
    block = source.next();
  }
  return text;
}

// Reads one file. If the file holds no evidence, returns a finding that says why.
std::optional<Finding> read_log(const std::string& path, LogReader& reader, HangEvidence& hang,
                                const OfferText& offer) try {
  const std::string name = path == "-" ? "(standard input)" : path;
  const auto lack = [&](const char* id, const std::string& what) {
    return Finding{.id = id, .severity = Severity::warning, .message = name + " " + what};
  };
  memory_for_logs.check(name, resident_bytes());
  TextSource source(path);
  std::string_view block = source.next();
  if (block.empty()) return lack("input.empty"_id, "is empty: it has no NCCL log line and no table of results");
  if (source.is_pickle() || is_hang_json(block)) return read_hang(source, block, name, hang);
  if (!source.binary_kind().empty()) return lack("input.binary"_id, "is " + source.binary_kind());
  if (is_json_run(block)) {
    read_json(source, block, name, reader);
  } else {
    // Offer the file to the plugins first. Otherwise the reader would mistake a launcher's error for a failed NCCL job.
    bool is_nccl = false;
    const std::string start = read_start(source, block, is_nccl);
    const bool whole = !is_nccl && start.size() <= most_kept;
    if (!is_nccl && offer && offer(name, start)) {
      if (whole) return std::nullopt;
      throw Error("input.limit"_id, name + " is larger than the limit of 16 MiB for the output of a plugin's benchmark",
                  "Give each run its own file, without debugging lines.");
    }
    LineSplitter splitter(reader, name);
    for (block = start; !block.empty(); block = whole ? std::string_view() : source.next()) {
      splitter.feed(block);
      memory_for_logs.check(name, resident_bytes());
    }
    splitter.finish();
  }
  if (reader.newest_source_has_evidence()) return std::nullopt;
  return lack("input.unrelated"_id, "has no NCCL log line and no table of results");
} catch (const Error& error) {
  // A plugin recognised the file, but found nothing to judge in it. Report that, and go on to the other files.
  if (error.id() != "input.unrelated"_id) throw;
  return Finding{.id = error.id(),
                 .severity = Severity::warning,
                 .message = (path == "-" ? "" : path + ": ") + error.what(),
                 .remedy = error.remedy()};
}

// Returns the files to read in a folder, and adds a finding for anything else in it.
std::set<std::string> logs_in_folder(const std::string& folder, LogFiles& read) {
  FolderListing listing = list_folder(folder);
  const auto note = [&](const char* id, const std::string& message, bool blocks_pass) {
    read.unusable.push_back({{.id = id, .severity = Severity::warning, .message = message}, blocks_pass});
  };
  for (const auto& [path, what] : listing.skipped)
    note("input.skipped"_id, path + " was not read: it is " + what, false);
  for (const std::string& path : listing.broken_links)
    note("input.broken-link"_id, path + " is a link to something that does not exist", true);
  if (listing.files.empty()) note("input.empty"_id, folder + " contains no files", true);
  return std::move(listing.files);
}

}  // namespace

LogFiles read_log_files(const std::vector<std::string>& paths, const PatternSet& watched, const OfferText& offer) {
  LogFiles read;
  LogReader reader(watched);
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code error;
    const bool folder = path != "-" && fs::is_directory(path, error);
    for (const std::string& file : folder ? logs_in_folder(path, read) : std::set{path}) {
      const fs::path real = fs::canonical(file, error);
      if (!seen.insert(error ? fs::path(file) : real).second) continue;
      if (auto finding = read_log(file, reader, read.hang, offer))
        read.unusable.push_back({std::move(*finding), !folder});
    }
  }
  reader.add_hang_lines(read.hang);
  read.runs = reader.finish();
  return read;
}

}  // namespace fabricgate::judge
