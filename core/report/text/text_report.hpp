#pragma once

#include "model/stored/document.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report {

// The reason for the verdict, in one line that is not yet escaped for any format.
std::string headline(const Result& result);
std::string badge(Verdict verdict, const Palette& palette);

// The verdict, then each check with its table, then the findings.
std::string text_report(const Result& result, const Palette& palette);
std::string text_inventory(const Result& result, const Inventory& inventory, const Palette& palette);
std::string text_baseline(const Result& result, const Baseline& baseline, const std::string& path,
                          const Palette& palette);
std::string text_audit(const Result& result, const Audit& audit, const Palette& palette);
std::string text_plugin_list(const std::vector<PluginDeclaration>& plugins);
std::string text_topology(const TopologySummary& topology, const Palette& palette);

// Findings that differ only in their node are shown as one.
std::string text_findings(const Result& result, const Palette& palette);

}  // namespace fabricgate::report
