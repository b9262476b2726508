#include "judge/logs/line_splitter.hpp"

#include "base/error.hpp"
#include "base/text/terminal_text.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/json_run.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t not_found = std::string_view::npos;

// Nearly every line is plain ASCII that needs no cleaning, which one branch-free pass can tell.
bool is_plain(std::string_view line) {
  unsigned char odd = 0;
  for (const char letter : line) {
    odd |= static_cast<unsigned char>(static_cast<int>(static_cast<signed char>(letter) < ' ') &
                                      static_cast<int>(letter != '\t'));
  }
  return odd == 0 && !line.starts_with("{\"log\":");
}

}  // namespace

LineSplitter::LineSplitter(LogReader& reader, const std::string& name)
    : reader_(reader), name_(name), source_(reader.add_source(name)) {}

void LineSplitter::feed(std::string_view block) {
  if (line_end_ == 0) line_end_ = block.find('\n') == not_found && block.find('\r') != not_found ? '\r' : '\n';
  if (const std::size_t end = block.find(line_end_); end != not_found && !carried_.empty()) {
    deliver(carried_.append(block.substr(0, end)), ++lines_);
    carried_.clear();
    block.remove_prefix(end + 1);
  }
  // Most lines of a large log are repeats, which need neither cleaning nor parsing.
  std::array<std::string_view, 64> batch;
  for (std::size_t size = batch.size(); size == batch.size(); lines_ += size) {
    std::size_t end = 0;
    for (size = 0; size < batch.size() && (end = block.find(line_end_)) != not_found; block.remove_prefix(end + 1))
      batch[size++] = block.substr(0, end);
    reader_.skip_repeats(source_, {batch.data(), size}, [&](std::size_t at) { deliver(batch[at], lines_ + 1 + at); });
  }
  carried_ += block;
  if (carried_.size() > longest_line) {
    throw Error("input.limit"_id,
                name_ + ":" + std::to_string(lines_ + 1) + ": the line is longer than the limit of 16 MiB",
                "Check that this is a log.");
  }
}

void LineSplitter::finish() {
  deliver(carried_, ++lines_);
}

void LineSplitter::deliver(std::string_view line, std::uint64_t number) {
  if (!line.empty() && is_plain(line)) return reader_.read_line(source_, number, line);
  const std::optional<std::string> unwrapped =
      line.starts_with("{\"log\":") ? unwrap_container_line(line) : std::nullopt;
  if (unwrapped) line = *unwrapped;
  const auto flush = [&] {
    if (!cleaned_.empty()) reader_.read_line(source_, number, cleaned_);
    cleaned_.clear();
  };
  while (!line.empty()) {
    const auto is_odd = [](char letter) { return static_cast<signed char>(letter) < ' '; };
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(line, is_odd) - line.begin());
    cleaned_ += line.substr(0, plain);
    line.remove_prefix(plain);
    if (line.empty()) break;
    std::size_t used = 1;
    if (line.front() == '\r' || line.front() == '\n') {
      flush();  // progress bars use \r to redraw a line
    } else if (line.front() == '\x1b') {
      used = escape_length(line);
    } else if (line.starts_with("\xc2\xa0")) {
      cleaned_ += ' ';  // a table copied from a web page is aligned with no-break spaces
      used = 2;
    } else if (line.starts_with("\xef\xbb\xbf")) {
      used = 3;  // a byte-order mark
    } else if (line.front() != '\0') {
      cleaned_ += line.front();
    }
    line.remove_prefix(std::min(used, line.size()));
  }
  flush();
}

}  // namespace fabricgate::judge
