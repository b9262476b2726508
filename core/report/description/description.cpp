#include "report/description/description.hpp"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/text.hpp"
#include "model/fleet.hpp"
#include "report/description/acceptance/acceptance.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {
namespace {

Section describe_listing(const Document& document) {
  if (document.plugin_list) return describe_plugin_list(*document.plugin_list);
  if (document.plugin) return describe_plugin(*document.plugin);
  if (document.explanations) return describe_explanations(*document.explanations);
  return document.workload ? describe_workload(*document.workload) : Section();
}

// Sets the kind, the headline and the command's own section. A new command adds its line here.
ResultDescription describe_command(const Document& document, const Detail& detail) {
  const Result& result = document.result;
  const auto as = [&](ResultKind kind, const std::string& line, std::vector<Section> sections) {
    return ResultDescription{
        .kind = kind, .headline = line.empty() ? headline(result) : line, .sections = std::move(sections)};
  };
  using enum ResultKind;
  if (const auto& found = document.localization; found && is_from_logs(*found))
    return as(search, fleet_headline(result, *found), describe_fleet(result, *found, detail));
  if (const auto& found = document.localization)
    return as(found->dry_run ? search_plan : search, search_headline(*found),
              {describe_search(result, *found, detail)});
  if (document.sweep) return as(sweep, document.sweep->conclusion, {describe_sweep(*document.sweep, detail)});
  if (document.audit) return as(audit, count_findings(result), {describe_audit(result, *document.audit, detail)});
  if (command_name(result) == "preflight") {
    return as(preflight, preflight_headline(document),
              {document.readiness ? describe_readiness(*document.readiness) : Section(),
               document.link_health ? describe_links(*document.link_health) : Section()});
  }
  if (const auto& health = document.link_health)
    return as(links, links_headline(result, *health), {describe_links(*health)});
  if (const auto& found = document.readiness)
    return as(readiness, count_findings(result),
              {describe_readiness(*found), describe_hardware(found->inventory, detail)});
  if (const auto& found = document.inventory)
    return as(inventory, inventory_headline(*found), {describe_inventory(*found)});
  if (document.topology) return as(topology, "", {describe_topology(*document.topology)});
  if (const auto& captured = document.baseline) {
    const std::string file = captured->baseline_file.empty() ? "a baseline" : captured->baseline_file;
    return as(baseline, "Wrote " + file, {describe_baseline(captured->baseline)});
  }
  if (const auto& reports = document.plugin_reports)
    return as(plugin_tests, plugin_tests_headline(*reports), {describe_plugin_tests(*reports)});
  if (Section section = describe_listing(document); !section.id.empty()) return as(listing, "", {std::move(section)});
  if (command_name(result) == "cleanup")
    return as(cleanup, result.findings.empty() ? "No run has left anything in this namespace." : "", {});
  return as(checks, "", {});
}

std::string meaning_of_verdict(const Document& document) {
  const Result& result = document.result;
  if (result.verdict == Verdict::inconclusive)
    return "This is not a pass. There is not enough evidence to say whether the network is healthy or faulty.";
  if (result.verdict == Verdict::error)
    return "This is not a pass. The command could not do its work, so it gives no verdict on the network.";
  const bool measured = !result.checks.empty() || document.localization || document.sweep;
  return measured ? "" : "No traffic was measured for this result.";
}

std::vector<Field> pointers_for(const Result& result, const std::vector<Finding>& findings) {
  std::vector<Field> pointers;
  const auto error = std::ranges::find(findings, Severity::error, &Finding::severity);
  if (error != findings.end()) pointers.push_back({"More", {"fabricgate explain " + error->id}});
  if (result.evidence_folder) pointers.push_back({"Evidence", {*result.evidence_folder}});
  return pointers;
}

ResultDescription marked_if_staged(const Result& result, ResultDescription description) {
  description.staged = result.staged || std::ranges::any_of(result.checks, &CheckResult::staged);
  if (description.staged) {
    description.notices.insert(
        description.notices.begin(),
        {"Staged", {"One machine simulated all the hosts, so these figures say nothing about a real network."}});
  }
  return description;
}

}  // namespace

ResultDescription describe(const Document& document, const Detail& detail) {
  const Result& result = document.result;
  if (document.acceptance) return marked_if_staged(result, describe_acceptance(document, detail));
  ResultDescription description = marked_if_staged(result, describe_command(document, detail));
  description.outcome = name_of(result.verdict);
  description.verdict = result.verdict;
  description.meaning = meaning_of_verdict(document);
  if (const std::string reason = headline(result); result.verdict != Verdict::pass && reason != description.headline)
    description.reason = reason;

  const bool only_checks = description.kind == ResultKind::checks;
  const bool is_fleet = document.localization && is_from_logs(*document.localization);
  std::vector<std::size_t> checks(result.checks.size());
  std::iota(checks.begin(), checks.end(), 0);
  if (only_checks || (detail.extended && !is_fleet))
    description.sections.push_back(describe_checks(result, checks, document.localization.has_value(), detail));
  if (document.readiness && detail.extended)
    description.sections.push_back(describe_nic_settings(document.readiness->nics));
  std::erase_if(description.sections, [](const Section& section) { return section.blocks.empty(); });

  std::vector<Finding> findings = result.findings;
  if (only_checks || is_fleet || detail.extended) description.pointers = pointers_for(result, findings);
  // The tickets show one set of groups. Another kind of run may have found a second.
  const bool has_more_groups = std::ranges::count(findings, "localize.groups"_id, &Finding::id) > 1;
  std::erase_if(findings, [&](const Finding& finding) {
    return document.localization && !detail.extended && repeats_search_block(finding) &&
           !(has_more_groups && finding.id == "localize.groups"_id);
  });
  description.findings = is_fleet && !detail.extended ? fold_fleet_findings(result, std::move(findings))
                                                      : fold_findings(findings, result.checks.size(), detail);
  return description;
}

TableRow& Table::add_row(const Lines& cells) {
  TableRow& row = rows.emplace_back();
  for (const std::string& text : cells) row.cells.push_back({text});
  return row;
}

std::string count_findings(const Result& result) {
  const auto count = [&](Severity severity) {
    return counted(std::ranges::count(result.findings, severity, &Finding::severity), name_of(severity));
  };
  return count(Severity::error) + ", " + count(Severity::warning);
}

std::string figure_or_dash(std::optional<double> value) {
  return value && std::isfinite(*value) ? format_figure(*value) : "-";
}

std::string list_or_nothing(const Lines& items) {
  return items.empty() ? "nothing" : join(items);
}

}  // namespace fabricgate::report
