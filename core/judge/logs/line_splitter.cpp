#include "judge/logs/line_splitter.hpp"

#include "base/error.hpp"
#include "base/text/terminal_text.hpp"
#include "fabricgate/text.hpp"
#include "judge/logs/json_run.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t not_found = std::string_view::npos;

// Nearly every block is plain ASCII that needs no cleaning. One branch-free pass over the block is much faster than
// checking each line.
bool is_plain(std::string_view block) {
  unsigned char odd = 0;
  for (const char letter : block) {
    odd |= static_cast<unsigned char>(static_cast<int>(static_cast<signed char>(letter) < ' ') &
                                      static_cast<int>(letter != '\n') & static_cast<int>(letter != '\t'));
  }
  return odd == 0 && !contains(block, "{\"log\":");
}

}  // namespace

LineSplitter::LineSplitter(LogReader& reader, const std::string& name)
    : reader_(reader), name_(name), source_(reader.add_source(name)) {}

void LineSplitter::feed(std::string_view block) {
  if (line_end_ == 0) line_end_ = block.find('\n') == not_found && block.find('\r') != not_found ? '\r' : '\n';
  const bool clean = is_plain(block);
  std::array<std::string_view, 32> batch;
  std::size_t batched = 0;
  const auto deliver_batch = [&] {
    reader_.read_lines(source_, lines_ + 1 - batched, {batch.data(), batched});
    batched = 0;
  };
  for (std::size_t end = 0; (end = block.find(line_end_)) != not_found; block.remove_prefix(end + 1)) {
    ++lines_;
    if (!carried_.empty()) {
      deliver_unclean(carried_.append(block.substr(0, end)));
      carried_.clear();
    } else if (!clean) {
      deliver_unclean(block.substr(0, end));
    } else {
      batch[batched++] = block.substr(0, end);
      if (batched == batch.size()) deliver_batch();
    }
  }
  deliver_batch();
  carried_ += block;
  if (carried_.size() > longest_line) {
    throw Error("input.limit"_id,
                name_ + ":" + std::to_string(lines_ + 1) + ": the line is longer than the limit of 16 MiB",
                "Check that this is a log.");
  }
}

void LineSplitter::finish() {
  ++lines_;
  deliver_unclean(carried_);
}

void LineSplitter::deliver_unclean(std::string_view line) {
  const std::optional<std::string> unwrapped =
      line.starts_with("{\"log\":") ? unwrap_container_line(line) : std::nullopt;
  if (unwrapped) line = *unwrapped;
  const auto flush = [this] {
    if (!cleaned_.empty()) reader_.read_line(source_, lines_, cleaned_);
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
