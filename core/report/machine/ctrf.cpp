#include <cmath>

#include "fabricgate/json.hpp"
#include "report/formats.hpp"
#include "report/machine/test_cases.hpp"

namespace fabricgate::report {
namespace {

// A check that did not pass is "failed", because CI systems do not fail a job for "other", "pending" or "skipped".
const char* ctrf_status(const TestCase& test) {
  if (test.skipped) return "skipped";
  return test.verdict == Verdict::pass ? "passed" : "failed";
}

Json shown_paths(const CheckResult& check) {
  if (!check.paths) return nullptr;
  const std::span<const PathResult> worst = worst_paths(check);
  return {{"count", check.paths->count},
          {"typical_gbs", to_json(check.paths->typical_gbs)},
          {"bad_count", check.paths->bad.size()},
          {"worst", to_json(std::vector(worst.begin(), worst.end()))}};
}

Json ctrf_test(const TestCase& test, std::int64_t milliseconds) {
  Json json{{"name", test.name},
            {"status", ctrf_status(test)},
            {"rawStatus", to_json(test.verdict)},
            {"duration", test.seconds ? std::llround(*test.seconds * 1000) : milliseconds},
            {"message", test.message}};
  if (!test.findings.empty()) json["trace"] = test.findings;
  if (test.check != nullptr) {
    json["extra"] = {{"fabric", to_json(test.check->fabric)},       {"source", to_json(test.check->source)},
                     {"bytes", to_json(test.check->bytes)},         {"busbw_gbs", to_json(test.check->busbw_gbs)},
                     {"floor_gbs", to_json(test.check->floor_gbs)}, {"collective", to_json(test.check->collective)},
                     {"cross_rail", test.check->cross_rail},        {"lanes", to_json(test.check->lanes)},
                     {"latency", to_json(test.check->latency)},     {"paths", shown_paths(*test.check)}};
  }
  for (const auto& [name, value] : test.properties) json["extra"][name] = value.empty() ? Json() : Json(value);
  return json;
}

}  // namespace

std::string render_ctrf(const Document& document) {
  const Result& result = document.result;
  const std::vector<TestCase> cases = test_cases(document);
  const std::int64_t start = start_time(result).value_or(0) * 1000;
  const std::int64_t duration =
      result.provenance ? std::llround(std::clamp(result.provenance->seconds, 0.0, 1e12) * 1000) : 0;
  Json tests = Json::array();
  // A check is not timed, so it gets the time of the whole command, and only if it is the only test.
  for (const TestCase& test : cases) tests.push_back(ctrf_test(test, cases.size() == 1 ? duration : 0));
  const auto passed = std::ranges::count(cases, Verdict::pass, &TestCase::verdict);
  const auto skipped = std::ranges::count(cases, true, &TestCase::skipped);
  const Json summary{{"tests", cases.size()},
                     {"passed", passed},
                     {"failed", std::ssize(cases) - passed - skipped},
                     {"skipped", skipped},
                     {"pending", 0},
                     {"other", 0},
                     {"start", start},
                     {"stop", start + duration}};
  Json tool{{"name", "fabricgate"}};
  if (result.provenance) tool["version"] = result.provenance->version;
  const Json extra{{"verdict", to_json(result.verdict)}, {"staged", result.staged}};
  const Json report{{"reportFormat", "CTRF"},
                    {"specVersion", "0.0.0"},
                    {"generatedBy", "fabricgate"},
                    {"results", {{"tool", tool}, {"summary", summary}, {"tests", tests}, {"extra", extra}}}};
  return dump(report, 2) + "\n";
}

}  // namespace fabricgate::report
