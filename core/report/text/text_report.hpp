#pragma once

#include "model/result.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report {

// The verdict in capitals, in its colour.
std::string badge(Verdict verdict, const Palette& palette);

// The text report for a result with no command-specific section: the verdict, each check with its table, and the
// findings.
std::string text_report(const Result& result, const Palette& palette);

// Findings that differ only in their node are shown as one.
std::string text_findings(const Result& result, const Palette& palette);

}  // namespace fabricgate::report
