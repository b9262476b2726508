#include <filesystem>

#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/redaction.hpp"
#include "report/formats.hpp"

namespace fabricgate::cli {
namespace {

Reply perform_report(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  const std::string path = result_file(arguments.operands().front());
  Document document = read_saved_result(path);
  // An earlier release saved secrets in its results. The JSON format prints the file as it is.
  redact(document);
  const auto out = arguments.text("out");
  static const std::map<std::string, std::string> by_extension{
      {".html", "html"},       {".xml", "junit"}, {".md", "markdown"}, {".csv", "csv"},
      {".prom", "prometheus"}, {".json", "json"}, {".txt", "text"},    {".htm", "html"}};
  const std::string extension = lower(std::filesystem::path(out.value_or("")).extension().string());
  const auto implied = by_extension.find(extension);
  if (!arguments.has("format") && implied == by_extension.end() && !extension.empty())
    refuse_option("out", "no format has the extension " + extension + "; name one with --format");
  const std::string format = arguments.one_of("format", report::format_names())
                                 .value_or(implied == by_extension.end() ? "text" : implied->second);
  if (!out) return {render_stored(document, format, invocation.palette), document.result.verdict};
  std::error_code error;
  if (std::filesystem::equivalent(*out, path, error))
    refuse_option("out", "it names the result file that is being read");
  if (std::filesystem::is_directory(*out, error)) refuse_option("out", "it must name a file, and is a folder");
  const std::string text = render_stored(document, format, report::Palette());
  // Write into a device or pipe such as /dev/stdout, and follow a symbolic link. Replacing either would break it.
  if (std::filesystem::is_other(*out, error)) {
    append_to_file(*out, text);
  } else {
    const std::string target = std::filesystem::canonical(*out, error);
    replace_file(error ? *out : target, text);
  }
  return {"", document.result.verdict};
}

}  // namespace

CliCommand report_command() {
  return {.name = "report",
          .operands = "RESULT",
          .summary = "Render a saved result in any format, and exit with the original command's status",
          .example = "fabricgate report results/ --out report.html",
          .own_options = {{"out", "FILE",
                           "write the report to this file; without --format, the file's extension sets the format"}},
          .loads_plugins = false,
          .perform = perform_report};
}

}  // namespace fabricgate::cli
