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

// Python prints these before a traceback that does not end the process.
bool introduces_ignored_exception(std::string_view message) {
  return message.starts_with("Exception ignored ") || message.starts_with("Exception in thread ") ||
         message.starts_with("--- Logging error ---");
}

// The value in a line of torchrun's summary, such as "host      : gpu01".
std::optional<Scanner> summary_field(std::string_view message, std::string_view name) {
  Scanner scan{message};
  return scan.skip(name) && scan.skip(" ") && scan.skip_blanks() && scan.skip(": ") ? std::optional(scan)
                                                                                    : std::nullopt;
}

}  // namespace

bool ErrorLines::read(const OutputLine& line, const Place& place) {
  if (!read_torchrun(line.message)) return false;
  if (const bool is_pythons = introduces_ignored_exception(line.message); is_pythons || line.is_warning) {
    last_notice_ = place.line;
    notice_is_pythons_ = is_pythons;
    return false;
  }
  if (contains(line.message, traceback) || line.message.starts_with("File \"")) return read_frame(line, place);
  read_last_error(line, place);
  return read_exception(line, place);
}

bool ErrorLines::read_frame(const OutputLine& line, const Place& place) {
  const Speaker speaker = line.speaker();
  Traceback& open = tracebacks_[speaker];
  // PyTorch puts the rank only on a traceback that ends the process.
  if (contains(line.message, traceback)) {
    open.was_caught = last_notice_ == place.line - 1 && !speaker.rank;
    open.was_ignored = open.was_caught && notice_is_pythons_;
  }
  open.last_line = place.line;
  return !open.was_caught;
}

bool ErrorLines::read_exception(const OutputLine& line, const Place& place) {
  constexpr std::string_view from_thread = " thread terminated with exception: ";
  Scanner scan{line.message};
  const bool from_cpp = scan.skip("what():") || scan.skip_past(from_thread);
  const std::string_view name = from_cpp || line.is_indented() ? "" : class_named(line.message);
  if (!from_cpp && name.empty()) return true;
  const auto open = from_cpp ? decltype(tracebacks_)::node_type() : tracebacks_.extract(line.speaker());
  const bool in_traceback = open && place.line <= open.mapped().last_line + traceback_reach;
  if (!from_cpp && !in_traceback && !name.ends_with("Error") && !name.ends_with("Exception")) return true;
  const bool was_caught = in_traceback && open.mapped().was_caught;
  if (Warning* error = add(trim(scan.rest), line, place)) {
    error->is_exception = true;
    error->was_caught = was_caught;
    error->survived = was_caught && open.mapped().was_ignored;
    // Some libraries print the exception of a failed import, with no traceback, and go on.
    error->fatal = from_cpp || error->speaker.rank || (in_traceback && !was_caught);
  } else if (in_traceback && !was_caught) {
    Warning& earlier = errors[line.speaker()].at(wording_of(trim(scan.rest)));
    earlier.fatal = true;
    earlier.was_caught = false;
    earlier.survived = false;
  }
  return !was_caught;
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

// Returns false for torchrun's report of a signal that it sent itself.
bool ErrorLines::read_torchrun(std::string_view message) {
  if (auto host = summary_field(message, "host")) summary_host_ = host->word();
  auto field = summary_field(message, "rank");
  if (int rank = 0; field && field->number(rank) && field->skip(" (local_rank") && rank < max_ranks) {
    summary_rank_ = rank;
    if (!summary_host_.empty()) host_of_rank[rank] = summary_host_;
  }
  std::uint64_t process = 0;
  if (Scanner{message}.number_after("Unable to shutdown process ", process)) stopped_.insert(process);
  return stopped_.empty() || !Scanner{message}.number_after(" received by PID ", process) ||
         !stopped_.contains(process);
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

}  // namespace fabricgate::judge
