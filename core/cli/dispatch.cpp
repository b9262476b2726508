#include "cli/dispatch.hpp"

#include <unistd.h>

#include <cstring>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/spelling.hpp"
#include "cli/commands.hpp"
#include "cli/help.hpp"
#include "cli/hooks.hpp"
#include "cli/log.hpp"
#include "cli/options.hpp"
#include "cli/out_folder.hpp"
#include "cli/output.hpp"
#include "config/findings/catalogue.hpp"
#include "config/plugins/loader.hpp"
#include "fabricgate/text.hpp"
#include "model/stored/redaction.hpp"
#include "report/formats.hpp"
#include "report/text/text_report.hpp"

namespace fabricgate::cli {
namespace {

using Words = std::vector<std::string>;

// What is known of a call before its flags are parsed, so that a refusal can honour it too.
struct Outputs {
  OutFolder out;
  std::string textfile;
  std::optional<Hook> hook;
};

// Reads one flag without the parser, so that --out and --format still work when reporting a command line that cannot be
// parsed.
std::string peek(const Words& words, const std::string& flag) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] == flag && index + 1 < words.size() && !words[index + 1].starts_with("--"))
      return words[index + 1];
    if (words[index].starts_with(flag + "=")) return words[index].substr(flag.size() + 1);
  }
  return "";
}

void check_operands(const CliCommand& command, const Words& operands) {
  const std::size_t most = split(command.operands, " ").size();
  const std::size_t least = most == 0 || command.operands.starts_with('[') ? 0 : 1;
  const std::string remedy = "See `fabricgate " + command.name + " --help`.";
  if (operands.size() < least) throw Error("input.option"_id, command.name + " needs " + command.operands, remedy);
  if (operands.size() > most && !command.operands.ends_with("...")) {
    throw Error("input.option"_id, "unexpected argument \"" + operands[most] + "\"", remedy);
  }
}

config::Registry load_registry(const Arguments& arguments) {
  const config::PluginFolders search = config::plugin_folders(arguments.all("plugin-dir"));
  config::Registry registry = config::load_plugins(search.folders);
  registry.warnings.insert(registry.warnings.begin(), search.warnings.begin(), search.warnings.end());
  return registry;
}

// Fills in `outputs` before anything else can throw, so that the caller can leave an error result in them.
Reply perform(const CliCommand& command, const Words& words, const Provenance& provenance, Outputs& outputs) {
  if (has(words, "--help") || has(words, "-h")) return {help(command), Verdict::pass};
  if (command.serves_hooks) outputs.hook = find_hook(peek(words, "--as"));
  if (has(command.options, "textfile") && !has(words, "--dry-run")) outputs.textfile = peek(words, "--textfile");
  if (const std::string folder = peek(words, "--out");
      command.saves_result && !has(words, "--dry-run") && !folder.empty())
    outputs.out.claim(folder, words);
  const Arguments arguments(words, options_of(command));
  check_operands(command, arguments.operands());
  const std::string format = arguments.one_of("format", command.formats).value_or("text");
  start_log(arguments.has("verbose"));
  config::Registry registry = command.loads_plugins ? load_registry(arguments) : config::Registry();
  for (const config::Plugin& plugin : registry.plugins) add_plugin_check(plugin.description());
  const Invocation invocation{.arguments = arguments,
                              .registry = std::move(registry),
                              .format = format,
                              .palette = report::palette_for(STDOUT_FILENO),
                              .provenance = provenance};
  try {
    return command.perform(invocation);
  } catch (const Error& error) {
    // The id may be a plugin's, so its remedy is looked up while the plugins are still loaded.
    const Finding finding{.id = error.id(), .remedy = error.remedy()};
    throw Error(error.id(), error.what(), config::Remedies(invocation.registry).for_finding(finding));
  }
}

Reply find_and_perform(const Words& words, const Provenance& provenance, Outputs& outputs) {
  if (has(words, "--version")) return {version_line(), Verdict::pass};
  if (words.size() > 1 && words.front() == "help") {
    Words asked(words.begin() + 1, words.end());
    asked.emplace_back("--help");
    return find_and_perform(asked, provenance, outputs);
  }
  Words known;
  for (const CliCommand& command : all_commands()) {
    const Words name = split(command.name, " ");
    if (words.size() >= name.size() && std::equal(name.begin(), name.end(), words.begin())) {
      return perform(command, {words.begin() + static_cast<std::ptrdiff_t>(name.size()), words.end()}, provenance,
                     outputs);
    }
    known.push_back(command.name);
  }
  if (has(words, "--help") || has(words, "-h") || words == Words{"help"}) return {overview(), Verdict::pass};
  if (words.empty() || words[0].starts_with('-')) {
    throw Error("input.option"_id, "a command must come first: one of " + join(known), "See `fabricgate --help`.");
  }
  const std::string given =
      words.size() > 1 && !words[1].starts_with('-') && !has(known, words[0]) && contains(join(known), words[0] + " ")
          ? words[0] + " " + words[1]
          : words[0];
  throw Error("input.option"_id, "unknown command \"" + given + "\"; " + suggest(given, known),
              "See `fabricgate --help`.");
}

Reply refusal(const Words& words, const Provenance& provenance, const Outputs& outputs, const Finding& finding) {
  Document document{.result = {.verdict = Verdict::error, .findings = {finding}, .provenance = provenance}};
  redact(document);
  const config::Registry no_plugins;
  config::Remedies(no_plugins).fill_in(document.result.findings);
  try {
    outputs.out.save_refusal(document);
    // The metrics of an earlier pass must not outlive a command that fails to start.
    if (!outputs.textfile.empty()) write_metrics(outputs.textfile, document);
  } catch (const Error& error) {
    write_all(STDERR_FILENO, report::printable(error.what()) + "\n");
  }
  const std::string format = lower(trim(peek(words, "--format")));
  if (format != "json")
    write_all(STDERR_FILENO, report::text_findings(document.result, report::palette_for(STDERR_FILENO)));
  const bool wants_document = format != "text" && has(report::format_names(), format);
  if (!wants_document && !outputs.hook) return {"", Verdict::error};
  return {report::render(parse_document(document_text(document), "the result"), wants_document ? format : "text", {}),
          Verdict::error};
}

}  // namespace

int dispatch(const Words& words) {
  const Provenance provenance = provenance_of(words);
  Reply reply;
  Outputs outputs;
  try {
    reply = find_and_perform(words, provenance, outputs);
  } catch (const Error& error) {
    reply = refusal(words, provenance, outputs, {.id = error.id(), .message = error.what(), .remedy = error.remedy()});
  } catch (const std::bad_alloc&) {
    reply = refusal(words, provenance, outputs,
                    {.id = "input.limit"_id,
                     .message = "this input needs more memory than the process may use",
                     .remedy = "Raise `ulimit -v`, or give less input at a time."});
  } catch (const std::exception& error) {
    reply = refusal(words, provenance, outputs, {.id = "internal.error"_id, .message = error.what()});
  }
  if (!write_all(STDOUT_FILENO, reply.output)) {
    write_all(STDERR_FILENO, fmt::format("fabricgate: cannot write to standard output: {}\n", std::strerror(errno)));
    // A hook may start us with no standard output, and must still learn of a fault.
    if (!outputs.hook || reply.verdict != Verdict::fail) reply.verdict = Verdict::error;
  }
  return exit_status(outputs.hook ? outputs.hook->exit_as(reply.verdict) : reply.verdict);
}

}  // namespace fabricgate::cli
