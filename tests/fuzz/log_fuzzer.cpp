// Feeds any bytes through the log readers and the judge.
#include "base/error.hpp"
#include "judge/hang/hangs.hpp"
#include "judge/logs/json_run.hpp"
#include "judge/logs/line_splitter.hpp"
#include "workflow/analyze/criteria.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace fabricgate;
  static const config::Registry registry = config::load_plugins({PLUGIN_DIR});
  static const judge::Judge judge(registry, config::read_references(SOURCE_DIR "/configs/reference"),
                                  SOURCE_DIR "/configs");
  static const plan::Request request{.registry = registry, .choices = {registry, "roce", "", {}}};
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  try {
    judge::LogReader reader(judge.watched());
    judge::LineSplitter splitter(reader, "fuzz");
    splitter.feed(judge::is_json_run(bytes) ? judge::json_run_as_text(bytes) : std::string(bytes));
    splitter.finish();
    judge::HangEvidence hang;
    reader.add_hang_lines(hang);
    for (const judge::Run& run : reader.finish()) {
      if (!run.table) judge::find_hangs(hang, &run);
      const Judgement own = workflow::examine_log(run, request, judge, false);
      Result result;
      result.add(own);
      for (Judgement& other : workflow::examine_other_jobs(run, own, request, judge)) result.add(std::move(other));
      for (const CheckResult& check : result.checks) {
        if (check.verdict == Verdict::pass && (!(check.busbw_gbs > 0) || check.transport.proof != Proof::proven))
          __builtin_trap();
      }
    }
  } catch (const Error&) {
    return -1;  // past a limit, which is no input worth keeping
  }
  return 0;
}
