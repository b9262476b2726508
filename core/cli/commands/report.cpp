#include <filesystem>

#include "base/files.hpp"
#include "cli/command.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/versioned.hpp"
#include "report/formats.hpp"

namespace fabricgate::cli {
namespace {

Reply perform_report(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments;
  std::string path = arguments.operands().front();
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) path += "/result.json";
  const Document document = parse_document(read_stored_text(path), path == "-" ? "standard input" : path);
  const auto out = arguments.text("out");
  static const std::map<std::string, std::string> by_extension{
      {".html", "html"},       {".xml", "junit"}, {".md", "markdown"}, {".csv", "csv"},
      {".prom", "prometheus"}, {".json", "json"}, {".txt", "text"},    {".htm", "html"}};
  const std::string extension = lower(std::filesystem::path(out.value_or("")).extension().string());
  const auto implied = by_extension.find(extension);
  if (!arguments.has("format") && implied == by_extension.end() && !extension.empty())
    Arguments::refuse("out", "no format has the extension " + extension + "; name one with --format");
  const std::string format = arguments.one_of("format", report::format_names())
                                 .value_or(implied == by_extension.end() ? "text" : implied->second);
  if (!out) return {report::render(document, format, invocation.palette), document.result.verdict, true};
  if (std::filesystem::equivalent(*out, path, error)) Arguments::refuse("out", "it is the result itself");
  if (std::filesystem::is_directory(*out, error)) Arguments::refuse("out", "it must name a file, and is a folder");
  const std::string text = report::render(document, format, report::Palette());
  // A device or a pipe, as /dev/stdout is, must be written to and never replaced. Nor must a link.
  if (std::filesystem::is_other(*out, error)) {
    append_to_file(*out, text);
  } else {
    const std::string target = std::filesystem::canonical(*out, error);
    replace_file(error ? *out : target, text);
  }
  return {"", document.result.verdict, true};
}

}  // namespace

CliCommand report_command() {
  return {
      .name = "report",
      .operands = "RESULT",
      .summary = "Render a saved result in any format, and exit as its command did",
      .example = "fabricgate report results/ --out report.html",
      .own_options = {{"out", "FILE", "write it there, whole or not at all; with no --format, its extension tells"}},
      .loads_plugins = false,
      .perform = perform_report};
}

}  // namespace fabricgate::cli
