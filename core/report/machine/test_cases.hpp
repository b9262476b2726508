// Turns a result into test cases for a CI system or a dashboard. Their text has already been through printable().
#pragma once

#include "report/description/description.hpp"

namespace fabricgate::report {

struct TestCase {
  std::string name;  // unique
  Verdict verdict = Verdict::inconclusive;
  std::string message;                 // the reason for the verdict, in one line
  std::string findings;                // as in the text report
  const CheckResult* check = nullptr;  // null for the test of a node, or of the command itself
  bool skipped = false;                // a node or stage was not tested, and that does not fail the gate
  std::optional<double> seconds;       // set for a stage of an acceptance
  // What a test with no check is about, by name. An empty value is unknown. The writer must escape these.
  std::vector<std::pair<const char*, std::string>> properties;
};

// Returns one test case for each check, and one for each node that was left out. An extra test case represents the
// command itself if there are no checks, or if the command's verdict is worse than that of every check.
// An acceptance has the cases of acceptance_cases() instead.
std::vector<TestCase> test_cases(const Document& document);
// One test case for the decision, which has the result's verdict, one for each stage and one for each node.
std::vector<TestCase> acceptance_cases(const Document& document);

// The names of the checks, in order. A name that repeats gets the suffix " #2", " #3" and so on.
std::vector<std::string> unique_check_names(const Result& result);

// When the command started, in Unix time.
std::optional<std::int64_t> start_time(const Result& result);

}  // namespace fabricgate::report
