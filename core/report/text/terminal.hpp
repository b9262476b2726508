#pragma once

#include <string>
#include <string_view>

namespace fabricgate::report {

// Writes each control character as \xNN, so that a log line or a name cannot send commands to the terminal.
std::string printable(std::string_view text);

std::string in_capitals(std::string_view text);

enum class Tone { good, bad, caution, strong, faint };

struct Palette {
  bool colour = false;
  std::string paint(Tone tone, std::string_view text) const;
};

// Uses colour only if the descriptor is a terminal and NO_COLOR is not set.
Palette palette_for(int descriptor);

// One line on standard error that is redrawn in place. It shows nothing unless standard error is a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine() { show(""); }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  void show(const std::string& text) const;

 private:
  bool visible_;
};

}  // namespace fabricgate::report
