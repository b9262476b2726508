#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text/saved_text.hpp"
#include "base/text/terminal_text.hpp"
#include "base/text/text_source.hpp"
#include "cli/options.hpp"
#include "cli/session.hpp"
#include "fabricgate/text.hpp"
#include "report/machine/json_report.hpp"
#include "report/text/text_report.hpp"
#include "workflow/localize/switches/layout.hpp"

namespace fabricgate::cli {
namespace {

namespace fs = std::filesystem;

// A fabric's own `audit` call is preferred to an auditor's. Where several auditors fit, --fabric must name one.
const config::Plugin& choose_auditor(const Invocation& invocation, const config::Profile& profile) {
  const config::Registry& registry = invocation.registry;
  const std::string name = invocation.arguments.text("fabric").value_or("auto");
  if (const config::Plugin* auditor = registry.find_auditor(name)) {
    if (profile.plugin == nullptr || has(auditor->description().audits, profile.plugin->name())) return *auditor;
    Arguments::refuse("fabric", "the profile is for " + profile.plugin->name());
  }
  const config::Plugin* chosen = lower(trim(name)) != "auto" ? &registry.find(name, "--fabric") : profile.plugin;
  if (profile.plugin != nullptr && chosen != profile.plugin)
    Arguments::refuse("fabric", "the profile is for " + profile.plugin->name());
  if (chosen != nullptr && chosen->audits()) return *chosen;

  std::set<std::string> auditable;
  std::vector<const config::Plugin*> fitting;
  for (const config::Plugin& fabric : registry.plugins) {
    if (!fabric.audits()) continue;
    auditable.insert(fabric.name());
    if (chosen == nullptr) fitting.push_back(&fabric);
  }
  for (const config::Plugin& auditor : registry.auditors) {
    const std::vector<std::string>& fabrics = auditor.description().audits;
    auditable.insert(fabrics.begin(), fabrics.end());
    if (chosen == nullptr || has(fabrics, chosen->name())) fitting.push_back(&auditor);
  }
  if (fitting.size() == 1) return *fitting.front();
  if (auditable.empty()) Arguments::refuse("fabric", "no plugin that is loaded can audit");
  if (fitting.empty()) Arguments::refuse("fabric", "name a fabric that can be audited: " + join(auditable));
  std::vector<std::string> names(fitting.size());
  std::ranges::transform(fitting, names.begin(), &config::Plugin::name);
  Arguments::refuse("fabric", "several plugins can audit, so name one: " + join(names));
}

// A folder may also hold this command's own files, notes and an editor's backups.
std::vector<std::string> list_inputs(const Arguments& arguments, const config::Profile& profile) {
  std::vector<std::string> inputs;
  std::set<fs::path> seen;
  std::error_code error;
  for (const std::string& own : {profile.path, arguments.text("topology-out").value_or("")})
    seen.insert(fs::weakly_canonical(own, error));
  for (const std::string& path : arguments.operands()) {
    const bool is_folder = fs::is_directory(path, error);
    for (const std::string& file : is_folder ? files_under(path) : std::set{path}) {
      if (is_folder && (file.ends_with("~") || file.ends_with(".md"))) continue;
      const fs::path real = fs::weakly_canonical(file, error);
      if (error || seen.insert(real).second) inputs.push_back(file);
    }
  }
  return inputs;
}

// Empty if it is binary.
std::string read_text(const std::string& path) {
  constexpr std::size_t largest = 256U << 20U;
  std::string bytes;
  TextSource source(path);
  for (std::string_view block = source.next(); !block.empty(); block = source.next()) {
    bytes += block;
    if (bytes.size() > largest) throw Error("input.limit"_id, path + " is above the limit of 256 MiB", "Leave it out.");
  }
  return clean_text(without_terminal_marks(std::move(bytes))).value_or("");
}

Result weigh(const Audit& audit) {
  Result result;
  result.add(audit.findings);
  std::vector<std::string> barren;
  for (const AuditedInput& input : audit.inputs) {
    if (input.kind.empty()) barren.push_back(input.path + " holds nothing to check");
  }
  if (barren.empty() && audit.checked.empty()) barren.emplace_back("no check could be made on these files");
  for (const std::string& message : barren) {
    result.add({{.id = "audit.nothing"_id, .severity = Severity::warning, .message = message}});
  }
  if (!barren.empty() || audit.lacks_evidence) result.verdict = std::max(result.verdict, Verdict::inconclusive);
  return result;
}

void save_topology(const std::string& path, const Audit& audit, Result& result) try {
  if (audit.topology.empty()) {
    throw Error("input.option"_id, "--topology-out: these files do not show which server hangs from which switch",
                "Add a cable plan, or the leaves' LLDP output.");
  }
  replace_file(path, workflow::layout_document(audit.topology));
} catch (const Error& error) {
  end_with_error(result, error);
}

Reply perform_audit(const Invocation& invocation) {
  const config::Profile profile = read_profile(invocation);
  const config::Plugin& auditor = choose_auditor(invocation, profile);
  const std::vector<std::string> inputs = list_inputs(invocation.arguments, profile);
  std::string lent;
  const Audit audit = auditor.audit({inputs, profile.parameters}, [&](std::size_t index) -> std::string_view {
    return lent = read_text(inputs.at(index));
  });
  if (audit.refusal) throw Error(audit.refusal->id, audit.refusal->message, audit.refusal->remedy);
  Result result = weigh(audit);
  if (!profile.path.empty()) result.profile = profile.path;
  if (const auto path = invocation.arguments.text("topology-out")) save_topology(*path, audit, result);
  invocation.sign(result);
  return {invocation.json ? report::json_report(result, audit) : report::text_audit(result, audit, invocation.palette),
          result.verdict};
}

}  // namespace

CliCommand audit_command() {
  return {
      .name = "audit",
      .operands = "PATH...",
      .summary = "Check saved switch configurations and cabling, and never log in to a switch",
      .example = "fabricgate audit switches/ cables.csv doctor.json --profile adaptive-routing",
      .options = {"fabric", "profile"},
      .own_options = {{"topology-out", "FILE", "write the topology that the cabling shows, for `localize --topology`"}},
      .perform = perform_audit};
}

}  // namespace fabricgate::cli
