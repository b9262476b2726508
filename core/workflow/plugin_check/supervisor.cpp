#include "workflow/plugin_check/supervisor.hpp"

#include <csignal>

#include "base/units.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::workflow::conformance {
namespace {

constexpr std::size_t longest_quote = 300;
constexpr int first_signal_status = 128;

// All that the child has said so far.
struct Hearing {
  PluginReport report;
  std::string inside;
  std::string last_printed;
  bool finished = false;
  std::optional<Exit> exit;

  void take(std::string_view line) {
    const std::optional<Note> note = decode_note(line);
    if (!note) return;
    inside = note->inside.value_or(inside);
    finished = finished || note->last;
    if (note->name) report.name = note->name;
    for (Test& test : report.tests) {
      if (note->test && note->test->name == test.name) test = *note->test;
    }
  }
};

Test judge_ending(const Hearing& heard, double seconds) {
  Test test{"survives"};
  const bool failed = std::ranges::count(heard.report.tests, Outcome::fail, &Test::outcome) != 0;
  if (heard.finished && heard.exit && heard.exit->status == (failed ? 1 : 0)) return test;
  const std::string where = heard.inside.empty() ? " outside the plugin's calls" : " in " + heard.inside;
  const std::string printed = heard.last_printed.empty() ? "" : "; it last printed: " + heard.last_printed;
  const std::string debug =
      "To debug it, run `fabricgate plugins check --in-process " + shell_word(heard.report.path) + "` under gdb.";
  if (!heard.exit) {
    test.fail("hang", "after " + format_figure(seconds) + " s it was still" + where + printed,
              "If it is only slow, give a longer --timeout. " + debug);
  } else {
    const bool signalled = heard.exit->status > first_signal_status && contains(heard.exit->words, "signal");
    test.fail(signalled ? "crash" : "exit", "it " + heard.exit->words + where + printed, debug);
  }
  return test;
}

}  // namespace

PluginReport supervise(const std::string& path, const Command& command, double seconds) {
  Hearing heard{{path}};
  heard.report.tests.reserve(test_names.size());
  for (const std::string_view name : test_names)
    heard.report.tests.push_back({std::string(name), Outcome::skipped, "not reached"});
  Loop loop;
  const Child child(
      loop, command,
      {.on_output = [&heard](std::string_view line) { heard.take(line); },
       .on_error = [&heard](std::string_view line) { heard.last_printed = line.substr(0, longest_quote); },
       .on_exit = [&heard](const Exit& exit) { heard.exit = exit; }},
      SIGKILL);
  loop.run_until([&heard] { return heard.exit.has_value(); }, from_now(seconds));
  PluginReport report = heard.report;
  report.tests.back() = judge_ending(heard, seconds);
  if (std::ranges::count(report.tests, Outcome::fail, &Test::outcome) != 0) report.verdict = Verdict::fail;
  return report;
}

}  // namespace fabricgate::workflow::conformance
