// A result as the tests that a CI system or a dashboard counts. All of its text is printable.
#pragma once

#include "model/result.hpp"

namespace fabricgate::report {

struct TestCase {
  std::string name;  // unique
  Verdict verdict = Verdict::inconclusive;
  std::string message;                 // the reason for the verdict, in one line
  std::string findings;                // as the text report gives them
  const CheckResult* check = nullptr;  // null for the test of the command itself
};

// One for each check, and one for the command if there is no check or the verdict is worse than every check's.
std::vector<TestCase> test_cases(const Result& result);

// In the order of the checks. A name that repeats gets " #2", " #3" and so on.
std::vector<std::string> unique_check_names(const Result& result);

// As in "run" or "baseline compare"; "unknown" for a result that does not say.
std::string command_name(const Result& result);

// In seconds since 1970.
std::optional<std::int64_t> start_time(const Result& result);

}  // namespace fabricgate::report
