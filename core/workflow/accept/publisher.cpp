#include "workflow/accept/publisher.hpp"

#include <cmath>
#include <filesystem>

#include "base/files.hpp"
#include "model/stored/stored.hpp"
#include "report/formats.hpp"
#include "workflow/accept/decision.hpp"
#include "workflow/localize/removal.hpp"
#include "workflow/runner/earlier_runs.hpp"
#include "workflow/runner/result_folder.hpp"

namespace fabricgate::workflow::accept {
namespace {

void write_or_report(Document& document, const std::function<void()>& write) try {
  write();
} catch (const Error& error) {
  Result failed;
  end_with_error(failed, error);
  add_outside_result(failed, document);
}

}  // namespace

void Publisher::complete(Document& document) const {
  Acceptance& acceptance = *document.acceptance;
  document.localization->commands = removal_commands(document.localization->faulty, command_.launcher);
  drainer_.record(*document.localization);
  document.result.add(request_.recipe.notes);
  command_.finalise(document);
  Attempt& current = acceptance.attempts.back();
  current.seconds = document.result.provenance ? document.result.provenance->seconds : 0;
  current.complete = acceptance.complete;
  current.decision = acceptance.decision;
  for (StageResult& stage : acceptance.stages) stage.seconds = std::round(stage.seconds * 1000) / 1000;
}

void Publisher::save_round(Ledger ledger) const {
  Document document = decide(std::move(ledger));
  complete(document);
  write_or_report(document, [&] { save_document(out_, document); });
}

void Publisher::publish(Document& document) const {
  const std::optional<Baseline> baseline = close_attempt(document);
  // Replacing the baseline that gave the floors would let them drift down with each run.
  std::error_code absent;
  const bool gave_floors =
      request_.baseline && std::filesystem::equivalent(request_.baseline->path, out_ + "/baseline.json", absent);
  if (baseline && !gave_floors) {
    write_or_report(document, [&] {
      keep_earlier_copy(out_, "baseline.json");
      replace_file(out_ + "/baseline.json", baseline_document(*baseline));
      document.acceptance->baseline_file = out_ + "/baseline.json";
    });
  }
  complete(document);
  write_or_report(document, [&] {
    save_document(out_, document);
    // Rendering from the JSON guarantees that `report` gives the same page.
    replace_file(out_ + "/acceptance.html", report::render_html(parse_document(document_text(document), "the result")));
  });
}

}  // namespace fabricgate::workflow::accept
