// Runs one test of the plan on a rig that is set up for it.
#pragma once

#include "workflow/accept/rig.hpp"
#include "workflow/localize/ticket.hpp"

namespace fabricgate::workflow::accept {

struct TestRun {
  const Test& test;
  Rig& rig;
  Ledger& ledger;  // to read; the caller adds the outcome
  std::optional<double> soak_seconds;
  // `so_far` gives what the test has shown until this round.
  std::function<void(const search::Round& round, const std::function<TestOutcome()>& so_far)> before_round;
  std::function<void()> after_round;
};

TestOutcome run_pair_test(const TestRun& run);
TestOutcome run_group_test(const TestRun& run);

// The rest is shared by the two.

// `values` has one figure for each node, pair or group.
TestFigures summarize_figures(const TestRun& run, std::size_t nodes, const std::vector<double>& values);
// Null unless the test belongs in a baseline. `readings` are those that passed, on groups of one size.
std::optional<BaselineCheck> baseline_from(const TestRun& run, const std::vector<std::size_t>& readings);
// What the test runs, as in "an all-to-all on rail 3".
std::string describe_operation(const TestRun& run);
// The line of a ticket that says how the fault was found.
std::string method_line(const TestRun& run);

}  // namespace fabricgate::workflow::accept
