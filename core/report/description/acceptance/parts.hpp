// The parts of an acceptance's description. Only this folder calls them.
#pragma once

#include "report/description/acceptance/acceptance.hpp"
#include "report/description/sections.hpp"

namespace fabricgate::report {

// For the first screen.
Block describe_obstacles(const Document& document);
Block describe_criteria(const Acceptance& acceptance);
Block describe_untested(const Document& document);

Section describe_plan(const Acceptance& acceptance);
Section describe_node_table(const Acceptance& acceptance);
Section describe_stages(const Document& document, const Detail& detail);
Section describe_scale(const Acceptance& acceptance);
Section describe_history(const Acceptance& acceptance, const Detail& detail);
Section describe_tickets(const Localization& search, const Detail& detail);

double expected_seconds(const Acceptance& acceptance);
// As in "at least 320 GB/s" or "at most 12 to 14 us"; empty if none of the tests has a limit.
std::string limit_words(const std::vector<const TestFigures*>& tests);
// The test's collective, as in "all-to-all".
std::string collective_words(const TestFigures& test);
// Turns "2026-01-31T09:30:00Z" into "2026-01-31 09:30 UTC". Any other text is returned unchanged.
std::string time_words(const std::string& time);

}  // namespace fabricgate::report
