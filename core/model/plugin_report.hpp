// What `plugins check` adds to a result. The field names are public JSON: never rename or remove one.
#pragma once

#include "model/result.hpp"

namespace fabricgate::inline model {

enum class TestOutcome { pass, fail, skipped };
constexpr std::array<std::string_view, 3> spellings(TestOutcome) {
  return {"pass", "fail", "skipped"};
}

struct PluginTest {
  std::string name;
  TestOutcome outcome = TestOutcome::skipped;
  std::string note;  // what was tested, or why it was skipped
  std::vector<Finding> findings;
  FABRICGATE_FIELDS(name, outcome, note, findings)

  // Fails the test, and adds a finding whose id is "conformance." followed by `kind`. An empty remedy is filled from
  // findings.yaml.
  void fail(const std::string& kind, const std::string& message, const std::string& remedy = {}) {
    outcome = TestOutcome::fail;
    findings.push_back({.id = "conformance." + kind, .message = message, .remedy = remedy});
  }
  void skip(const std::string& reason) {
    outcome = TestOutcome::skipped;
    note = reason;
  }
};

struct PluginReport {
  std::string path;
  std::optional<std::string> name;  // null if `describe` never succeeded
  Verdict verdict = Verdict::inconclusive;
  std::vector<PluginTest> tests;
  FABRICGATE_FIELDS(path, name, verdict, tests)
};

}  // namespace fabricgate::inline model
