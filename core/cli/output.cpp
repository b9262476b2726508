#include "cli/output.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/files.hpp"
#include "config/findings/catalogue.hpp"
#include "report/formats.hpp"
#include "report/text/text_report.hpp"
#include "workflow/runner/result_folder.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::cli {

Reply reply_with(const Invocation& invocation, Document document) {
  invocation.finalise(document);
  return print_finalised(invocation, std::move(document));
}

Reply save_and_reply(const Invocation& invocation, Document document) {
  finalise_and_save(invocation, document);
  return print_finalised(invocation, std::move(document));
}

Reply reply_with_listing(const Invocation& invocation, Document document) {
  document.result.record(Verdict::pass);
  return reply_with(invocation, std::move(document));
}

void finalise_and_save(const Invocation& invocation, Document& document) {
  invocation.finalise(document);
  try {
    if (const auto out = invocation.arguments.text("out")) workflow::save_document(*out, document);
  } catch (const Error& error) {
    workflow::end_with_error(document.result, error);
  }
}

Reply print_finalised(const Invocation& invocation, Document document) {
  write_textfile(invocation, document);
  const Verdict verdict = document.result.verdict;
  return {render_afresh(invocation, std::move(document)), verdict};
}

void write_textfile(const Invocation& invocation, Document& document) {
  const auto path = invocation.arguments.text("textfile");
  if (!path || invocation.arguments.has("dry-run")) return;
  try {
    write_metrics(*path, document);
  } catch (const Error& error) {
    workflow::end_with_error(document.result, error);
  }
}

void write_metrics(const std::string& path, const Document& document) {
  // Renaming a file over /dev/null or a link to it would break the machine.
  if (std::error_code error; std::filesystem::is_other(path, error))
    throw Error("output.unwritable"_id, "--textfile: " + path + " is not a regular file", "Use --format prometheus.");
  // The JSON holds only valid UTF-8, and node_exporter drops a file that has anything else.
  replace_file(path, report::render_prometheus(parse_document(document_line(document), "the result")));
}

std::string render_afresh(const Invocation& invocation, Document document) {
  // Fill in remedies again, because a failure to save adds its finding after Invocation::finalise has run.
  config::Remedies(invocation.registry).fill_in(document.result.findings);
  // Rendering from the JSON guarantees that `report` prints the same from a saved result.
  const Document stored = parse_document(document_text(document), "the result");
  return render_stored(stored, invocation.format, invocation.palette);
}

std::string render_stored(const Document& stored, const std::string& format, const report::Palette& palette) {
  // A listing's findings go to standard error. That includes `render --format json`, whose output is piped to kubectl,
  // where nobody would see them.
  if (report::is_listing(stored) && (format == "text" || stored.workload))
    write_all(STDERR_FILENO, report::text_findings(stored.result, report::palette_for(STDERR_FILENO)));
  return report::render(stored, format, palette);
}

}  // namespace fabricgate::cli
