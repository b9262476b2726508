#include "workflow/audit/audit.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "fabricgate/text.hpp"
#include "model/fabric_rules.hpp"
#include "workflow/audit/inputs.hpp"
#include "workflow/localize/switches/layout.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::workflow {
namespace {

// Chooses the plugin that performs the audit. A fabric plugin that implements `audit` is preferred to a separate
// auditor plugin. If several plugins fit, --fabric must name one.
const config::Plugin& choose_auditor(const config::Registry& registry, const std::string& name,
                                     const config::Profile& profile) {
  if (const config::Plugin* auditor = registry.find_other(name); auditor != nullptr && auditor->is_auditor()) {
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
    if (chosen == nullptr || is_one_of(chosen->description(), fabrics)) fitting.push_back(&auditor);
  }
  if (fitting.size() == 1) return *fitting.front();
  if (auditable.empty()) refuse_option("fabric", "no plugin that is loaded can audit");
  if (fitting.empty()) refuse_option("fabric", "name a fabric that can be audited: " + join(auditable));
  std::vector<std::string> names(fitting.size());
  std::ranges::transform(fitting, names.begin(), &config::Plugin::name);
  refuse_option("fabric", "several plugins can audit, so name one: " + join(names));
}

// A hidden file that is not a configuration, such as .DS_Store, is not a sign that a switch's file was lost.
bool is_hidden_file(const std::string& path) {
  return path.substr(path.rfind('/') + 1).starts_with('.');
}

Result judge_audit(const Audit& audit, const AuditInputs& inputs) {
  Result result;
  result.add(audit.findings);
  result.add(inputs.left_out());
  std::vector<std::string> gaps;
  for (const AuditedInput& input : audit.inputs) {
    if (!input.kind.empty()) continue;
    const std::string message = input.path + " holds nothing to check";
    if (is_hidden_file(input.path)) {
      result.add({{.id = "input.skipped"_id, .severity = Severity::info, .message = message, .remedy = "Nothing."}});
    } else {
      gaps.push_back(message);
    }
  }
  if (gaps.empty() && audit.checked.empty() && !audit.lacks_evidence)
    gaps.emplace_back("no check could be made on these files");
  for (const std::string& message : gaps) {
    result.add({{.id = "audit.nothing"_id, .severity = Severity::warning, .message = message}});
  }
  const bool is_complete = gaps.empty() && !audit.lacks_evidence && !inputs.has_broken_link();
  result.record(is_complete ? Verdict::pass : Verdict::inconclusive);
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

Document audit_files(const config::Registry& registry, const AuditOptions& options) try {
  const config::Plugin& auditor = choose_auditor(registry, options.fabric, options.profile);
  AuditInputs inputs(options.paths, {options.profile.path, options.topology_out.value_or("")});
  const Audit audit = auditor.audit({inputs.files(), options.profile.parameters},
                                    [&](std::size_t index) { return inputs.read(index); });
  if (audit.refusal) throw Error(audit.refusal->id, audit.refusal->message, audit.refusal->remedy);
  Document document{.result = judge_audit(audit, inputs), .audit = audit};
  if (!options.profile.path.empty()) document.result.profile = options.profile.path;
  if (options.topology_out) save_topology(*options.topology_out, audit, document.result);
  return document;
} catch (const std::bad_alloc&) {
  throw Error("input.limit"_id, "there is not enough memory to audit these files");
}

}  // namespace fabricgate::workflow
