#include "report/text/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cctype>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/install.hpp"

namespace fabricgate::report {
namespace {

bool is_terminal(int descriptor) {
  return isatty(descriptor) != 0 && environment_value("TERM") != "dumb";
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    shown += byte < 0x20 || byte == 0x7f ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  return shown;
}

std::string in_capitals(std::string_view text) {
  std::string capitals(text);
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return capitals;
}

std::string Palette::paint(Tone tone, std::string_view text) const {
  constexpr std::array codes{"1;32", "1;31", "1;33", "1", "2"};
  return colour ? fmt::format("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(tone)], text) : std::string(text);
}

Palette palette_for(int descriptor) {
  return {is_terminal(descriptor) && environment_value("NO_COLOR").empty()};
}

ProgressLine::ProgressLine() : visible_(is_terminal(STDERR_FILENO)) {}

void ProgressLine::show(const std::string& text) const {
  if (!visible_) return;
  // Cut the text to the terminal's width, because a line that wraps cannot be redrawn in place.
  winsize size{};
  const std::size_t room = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col - 1U : 79U;
  write_all(STDERR_FILENO, "\r\x1b[K" + printable(text).substr(0, room));
}

}  // namespace fabricgate::report
