#include "workflow/plugin_check/supervisor.hpp"

#include <csignal>

#include "base/units.hpp"
#include "fabricgate/shell.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::workflow::conformance {
namespace {

constexpr std::size_t longest_quote = 300;
constexpr int first_signal_status = 128;

// What the child process has reported so far.
struct ChildState {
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
    for (PluginTest& test : report.tests) {
      if (note->test && note->test->name == test.name) test = *note->test;
    }
  }
};

PluginTest judge_ending(const ChildState& state, double seconds) {
  PluginTest test{.name = "survives", .outcome = TestOutcome::pass};
  const bool failed = std::ranges::count(state.report.tests, TestOutcome::fail, &PluginTest::outcome) != 0;
  if (state.finished && state.exit && state.exit->status == (failed ? 1 : 0)) return test;
  const std::string where = state.inside.empty() ? " outside the plugin's calls" : " in " + state.inside;
  const std::string printed = state.last_printed.empty() ? "" : "; it last printed: " + state.last_printed;
  const std::string debug =
      "To debug it, run `fabricgate plugins check --in-process " + shell_word(state.report.path) + "` under gdb.";
  if (!state.exit) {
    test.fail("hang", "after " + format_figure(seconds) + " s it was still running" + where + printed,
              "If it is only slow, give a longer --timeout. " + debug);
  } else {
    const bool signalled = state.exit->status > first_signal_status && contains(state.exit->words, "signal");
    test.fail(signalled ? "crash" : "exit", "it " + state.exit->words + where + printed, debug);
  }
  return test;
}

}  // namespace

PluginReport supervise(const std::string& path, const Command& command, double seconds) {
  ChildState state{{path}};
  state.report.tests.reserve(test_names.size());
  for (const std::string_view name : test_names)
    state.report.tests.push_back({std::string(name), TestOutcome::skipped, "not reached"});
  Loop loop;
  const Child child(
      loop, command,
      {.on_output = [&state](std::string_view line) { state.take(line); },
       .on_error = [&state](std::string_view line) { state.last_printed = line.substr(0, longest_quote); },
       .on_exit = [&state](const Exit& exit) { state.exit = exit; }},
      SIGKILL);
  loop.run_until([&state] { return state.exit.has_value(); }, from_now(seconds));
  PluginReport report = state.report;
  report.tests.back() = judge_ending(state, seconds);
  const bool failed = std::ranges::count(report.tests, TestOutcome::fail, &PluginTest::outcome) != 0;
  report.verdict = failed ? Verdict::fail : Verdict::pass;
  return report;
}

}  // namespace fabricgate::workflow::conformance
