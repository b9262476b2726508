#include "workflow/audit/audit.hpp"

#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text/plain_text.hpp"
#include "fabricgate/text.hpp"
#include "workflow/localize/switches/layout.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::workflow {
namespace {

namespace fs = std::filesystem;

// Chooses the plugin that performs the audit. A fabric plugin that implements `audit` is preferred to a separate
// auditor plugin. If several plugins fit, --fabric must name one.
const config::Plugin& choose_auditor(const config::Registry& registry, const std::string& name,
                                     const config::Profile& profile) {
  if (const config::Plugin* auditor = registry.find_auditor(name)) {
    if (profile.plugin == nullptr || has(auditor->description().audits, profile.plugin->name())) return *auditor;
    refuse_option("fabric", "the profile is for " + profile.plugin->name());
  }
  const config::Plugin* chosen = lower(trim(name)) != "auto" ? &registry.find(name, "--fabric") : profile.plugin;
  if (profile.plugin != nullptr && chosen != profile.plugin)
    refuse_option("fabric", "the profile is for " + profile.plugin->name());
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
  if (auditable.empty()) refuse_option("fabric", "no plugin that is loaded can audit");
  if (fitting.empty()) refuse_option("fabric", "name a fabric that can be audited: " + join(auditable));
  std::vector<std::string> names(fitting.size());
  std::ranges::transform(fitting, names.begin(), &config::Plugin::name);
  refuse_option("fabric", "several plugins can audit, so name one: " + join(names));
}

// Lists the files to audit. Leaves out the profile and the --topology-out file. Inside folders, also leaves out
// Markdown notes and editors' backups.
std::vector<std::string> list_inputs(const AuditOptions& options) {
  std::vector<std::string> inputs;
  std::set<fs::path> seen;
  std::error_code error;
  for (const std::string& own : {options.profile.path, options.topology_out.value_or("")})
    seen.insert(fs::weakly_canonical(own, error));
  for (const std::string& path : options.paths) {
    const bool is_folder = fs::is_directory(path, error);
    for (const std::string& file : is_folder ? files_under(path) : std::set{path}) {
      if (is_folder && (file.ends_with("~") || file.ends_with(".md"))) continue;
      const fs::path real = fs::weakly_canonical(file, error);
      if (error || seen.insert(real).second) inputs.push_back(file);
    }
  }
  return inputs;
}

Result judge_audit(const Audit& audit) {
  Result result;
  result.add(audit.findings);
  std::vector<std::string> gaps;
  for (const AuditedInput& input : audit.inputs) {
    if (input.kind.empty()) gaps.push_back(input.path + " holds nothing to check");
  }
  if (gaps.empty() && audit.checked.empty()) gaps.emplace_back("no check could be made on these files");
  for (const std::string& message : gaps) {
    result.add({{.id = "audit.nothing"_id, .severity = Severity::warning, .message = message}});
  }
  result.record(gaps.empty() && !audit.lacks_evidence ? Verdict::pass : Verdict::inconclusive);
  return result;
}

void save_topology(const std::string& path, const Audit& audit, Result& result) try {
  if (audit.topology.empty()) {
    throw Error("input.option"_id, "--topology-out: these files do not show which server is cabled to which switch",
                "Add a cable plan, or the leaves' LLDP output.");
  }
  replace_file(path, layout_document(audit.topology));
} catch (const Error& error) {
  end_with_error(result, error);
}

}  // namespace

Document audit_files(const config::Registry& registry, const AuditOptions& options) {
  const config::Plugin& auditor = choose_auditor(registry, options.fabric, options.profile);
  const std::vector<std::string> inputs = list_inputs(options);
  std::string current;
  const Audit audit = auditor.audit({inputs, options.profile.parameters}, [&](std::size_t index) -> std::string_view {
    constexpr std::size_t largest_file = 256U << 20U;
    return current = read_plain_text(inputs.at(index), largest_file, "input.limit"_id).value_or("");
  });
  if (audit.refusal) throw Error(audit.refusal->id, audit.refusal->message, audit.refusal->remedy);
  Document document{.result = judge_audit(audit), .audit = audit};
  if (!options.profile.path.empty()) document.result.profile = options.profile.path;
  if (options.topology_out) save_topology(*options.topology_out, audit, document.result);
  return document;
}

}  // namespace fabricgate::workflow
