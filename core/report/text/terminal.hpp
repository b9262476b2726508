#pragma once

#include <string>
#include <string_view>

namespace fabricgate::report {

// With control characters spelt out, so that a log line or a name cannot steer the terminal.
std::string printable(std::string_view text);

enum class Tone { good, bad, caution, strong, faint };

struct Palette {
  bool colour = false;
  std::string paint(Tone tone, std::string_view text) const;
};

// Colour only on a terminal, and not where NO_COLOR is set.
Palette palette_for(int descriptor);

// One line on standard error that is redrawn in place. Where that is no terminal, it shows nothing.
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
