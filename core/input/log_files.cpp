#include "input/log_files.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "fabricgate/text.hpp"
#include "input/json_run.hpp"
#include "input/line_splitter.hpp"
#include "input/text_source.hpp"

namespace fabricgate {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_json = 128U << 20U;

// Empty for text. A run of NULs alone is no sign: network file systems leave them in logs.
std::string binary_kind(std::string_view start) {
  using namespace std::string_view_literals;
  for (const auto& [magic, name] : {std::pair{"\x28\xb5\x2f\xfd"sv, "zstd"},
                                    {"\xfd\x37zXZ"sv, "xz"},
                                    {"BZh9"sv, "bzip2"},
                                    {"PK\x03\x04"sv, "zip"}}) {
    if (start.starts_with(magic)) return std::string("a ") + name + " archive; unpack it first";
  }
  if (start.size() > 262 && start.substr(257, 5) == "ustar") return "a tar archive; unpack it first";
  start = start.substr(0, 8192);
  const auto is_control = [](char letter) {
    return letter > 0 && letter < ' ' && !contains("\a\b\t\n\f\r\x1b", {&letter, 1});
  };
  const auto controls = static_cast<std::size_t>(std::ranges::count_if(start, is_control));
  return controls * 50 > start.size() || start.starts_with("\177ELF") ? "binary, not text" : "";
}

void read_json(TextSource& source, std::string_view start, const std::string& name, LogReader& reader) {
  std::string document;
  for (std::string_view block = start; !block.empty(); block = source.next()) {
    document += block;
    if (document.size() > largest_json) {
      throw Error("input.limit", name + " is JSON of more than the limit of 128 MiB",
                  "Give the benchmark's text output.");
    }
  }
  const std::size_t index = reader.add_source(name);
  reader.mark_as_retelling(index);
  for (const std::string& line : split(json_run_as_text(document), "\n")) reader.read_line(index, 1, line);
}

// Gives what the file lacks, if it holds no evidence.
std::optional<Finding> read_log(const std::string& path, LogReader& reader) {
  const std::string name = path == "-" ? "(standard input)" : path;
  const auto lack = [&](const char* id, const std::string& what) {
    return Finding{.id = id,
                   .severity = Severity::warning,
                   .message = name + " " + what,
                   .remedy = "Give the output of nccl-tests, or a log made with NCCL_DEBUG=INFO."};
  };
  TextSource source(path);
  std::string_view block = source.next();
  if (block.empty()) return lack("input.empty", "is empty: it has no NCCL log line and no table of results");
  if (const std::string kind = binary_kind(block); !kind.empty()) return lack("input.binary", "is " + kind);
  if (is_json_run(block)) {
    read_json(source, block, name, reader);
  } else {
    LineSplitter splitter(reader, name);
    for (; !block.empty(); block = source.next()) splitter.feed(block);
    splitter.finish();
  }
  if (reader.newest_source_has_evidence()) return std::nullopt;
  return lack("input.unrelated", "has no NCCL log line and no table of results");
}

}  // namespace

LogFiles read_log_files(const std::vector<std::string>& paths, const PatternSet& watched) {
  LogFiles read;
  LogReader reader(watched);
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::error_code error;
    const bool folder = path != "-" && fs::is_directory(path, error);
    const std::set<std::string> files = folder ? files_under(path) : std::set{path};
    if (files.empty()) {
      read.barren.push_back(
          {{"input.empty", Severity::warning, {}, {}, path + " holds no file", "Check the path."}, true});
    }
    for (const std::string& file : files) {
      const fs::path real = fs::canonical(file, error);
      if (!seen.insert(error ? fs::path(file) : real).second) continue;
      if (auto finding = read_log(file, reader)) read.barren.push_back({std::move(*finding), !folder});
    }
  }
  read.runs = reader.finish();
  return read;
}

}  // namespace fabricgate
