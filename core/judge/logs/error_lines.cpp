#include "judge/logs/error_lines.hpp"

namespace fabricgate::judge {
namespace {

// How many lines other processes can put between two lines of one traceback.
constexpr std::uint64_t traceback_reach = 100;
constexpr std::string_view traceback = "Traceback (most recent call last)";

// The class in a line such as "torch.OutOfMemoryError: ...". Empty if the message does not start with a class.
std::string_view class_named(std::string_view message) {
  const std::string_view name = message.substr(0, message.find(':'));
  const auto is_part = [](char letter) {
    return is_digit(letter) || (lower(letter) >= 'a' && lower(letter) <= 'z') || letter == '_' || letter == '.';
  };
  if (!std::ranges::all_of(name, is_part)) return {};
  const std::string_view last = name.substr(name.rfind('.') + 1);
  return !last.empty() && lower(last.front()) != last.front() && last != "Error" ? name : std::string_view();
}

// The value in a line of torchrun's summary, such as "host      : gpu01".
std::optional<Scanner> summary_field(std::string_view message, std::string_view name) {
  Scanner scan{message};
  return scan.skip(name) && scan.skip(" ") && scan.skip_blanks() && scan.skip(": ") ? std::optional(scan)
                                                                                    : std::nullopt;
}

}  // namespace

bool ErrorLines::read(const OutputLine& line, const Place& place) {
  if (place.line > last_ignored_ + traceback_reach) ignored_tracebacks_ = 0;
  if (line.message.starts_with("Exception ignored ") || line.message.starts_with("--- Logging error ---")) {
    ++ignored_tracebacks_;
    last_ignored_ = place.line;
  }
  if (line.message.ends_with(':') && contains(line.message, traceback)) {
    last_frame_ = place.line;
    return !line.is_routine && ignored_tracebacks_ == 0;
  }
  if (line.message.starts_with("File \"")) last_frame_ = place.line;
  read_summary(line.message);
  read_last_error(line, place);
  return read_exception(line, place);
}

bool ErrorLines::read_exception(const OutputLine& line, const Place& place) {
  Scanner scan{line.message};
  const bool from_cpp = scan.skip("what():") || (contains(line.message, " thread terminated with exception: ") &&
                                                 scan.skip_past(" thread terminated with exception: "));
  const std::string_view name = class_named(line.message);
  const bool in_traceback = last_frame_ && place.line <= *last_frame_ + traceback_reach;
  const bool has_module = contains(name, ".");
  const bool from_python = name.ends_with("Error") || name.ends_with("Exception") || name == "StopIteration" ||
                           (in_traceback && has_module && contains(line.message, ": "));
  if (!from_cpp && !from_python) return true;
  if (line.is_routine) return false;
  if (from_python && ignored_tracebacks_ > 0) {
    --ignored_tracebacks_;
    return false;
  }
  if (Warning* error = add(trim(scan.rest), line, place)) {
    error->is_exception = true;
    // Some libraries print the exception of a failed import, with no traceback, and go on.
    error->fatal = from_cpp || in_traceback || has_module || name == "RuntimeError" || error->speaker.rank;
  }
  return true;
}

// PyTorch prints NCCL's last warning on the line after "Last error:", and nccl-tests after " / ".
void ErrorLines::read_last_error(const OutputLine& line, const Place& place) {
  std::string_view text;
  if (Scanner scan{line.message}; scan.skip_past("Last error:")) {
    if (trim(scan.rest).empty()) last_error_labels_[line.speaker()] = place.line;
    if (contains(line.message, "nccl")) text = trim(scan.rest);
  } else if (scan.skip_past("Test NCCL failure ") && scan.skip_past(" / ")) {
    text = trim(scan.rest.substr(0, scan.rest.rfind('\'')));
  } else if (!last_error_labels_.empty()) {
    const auto label = last_error_labels_.extract(line.speaker());
    // NCCL may have had no warning. With no speaker to go by, the text must then be on the very next line.
    const bool follows = label && (label.key() != Speaker() || place.line == label.mapped() + 1);
    if (follows && !line.message.starts_with("Exception raised from ")) text = line.message;
  }
  if (text.empty()) return;
  if (Warning* error = add(text, line, place)) error->fatal = true;
}

void ErrorLines::read_summary(std::string_view message) {
  if (auto host = summary_field(message, "host")) summary_host_ = host->word();
  auto field = summary_field(message, "rank");
  if (int rank = 0; field && field->number(rank) && field->skip(" (local_rank") && rank < max_ranks) {
    summary_rank_ = rank;
    if (!summary_host_.empty()) host_of_rank[rank] = summary_host_;
  }
}

Warning* ErrorLines::add(std::string_view message, const OutputLine& line, const Place& place) {
  const Speaker speaker = line.speaker();
  Warning* error = add_warning(errors[speaker], message, line.text, place);
  if (error != nullptr) {
    error->speaker = speaker;
    error->time = line.time();
  }
  return error;
}

Speaker ErrorLines::speaker_of(const OutputLine& line) const {
  return summary_rank_ && summary_field(line.message, "traceback") ? Speaker{.rank = summary_rank_} : line.speaker();
}

bool ErrorLines::has_fatal() const {
  return std::ranges::any_of(errors, [](const auto& own) {
    return std::ranges::any_of(own.second, [](const auto& error) { return error.second.fatal; });
  });
}

}  // namespace fabricgate::judge
