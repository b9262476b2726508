#include <sstream>

#include <pugixml.hpp>

#include "base/csv.hpp"
#include "report/formats.hpp"
#include "report/machine/test_cases.hpp"

namespace fabricgate::report {
namespace {

// XML cannot hold U+FFFE or U+FFFF, so they become U+FFFD. printable() has already replaced the control characters.
std::string xml_text(std::string text) {
  for (const char* forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (std::size_t at = 0; (at = text.find(forbidden, at)) != std::string::npos;) text.replace(at, 3, "\xef\xbf\xbd");
  }
  return text;
}

void set(pugi::xml_node node, const char* name, std::string_view value) {
  node.append_attribute(name) = xml_text(printable(value)).c_str();
}

void add_property(pugi::xml_node properties, const char* name, std::string_view value) {
  if (value.empty()) return;
  const pugi::xml_node property = properties.append_child("property");
  set(property, "name", name);
  set(property, "value", value);
}

void add_collective(pugi::xml_node properties, const CheckResult& check) {
  add_property(properties, "collective", check.collective.value_or(""));
  if (check.cross_rail) add_property(properties, "cross_rail", "true");
  if (check.lanes) add_property(properties, "lanes", std::to_string(*check.lanes));
  if (check.latency) add_property(properties, "latency_us", csv_number(check.latency->time_us));
  if (!check.paths) return;
  add_property(properties, "paths", std::to_string(check.paths->count));
  add_property(properties, "typical_path_gbs", csv_number(check.paths->typical_gbs));
  add_property(properties, "bad_paths", std::to_string(check.paths->bad.size()));
  for (const PathResult& path : worst_paths(check))
    add_property(properties, "bad_path", path_ends(path) + ": " + csv_number(path.gbs) + " GB/s");
}

void add_test(pugi::xml_node suite, const TestCase& test, const std::string& seconds) {
  pugi::xml_node node = suite.append_child("testcase");
  set(node, "name", test.name);
  set(node, "classname", "fabricgate");
  if (!seconds.empty()) set(node, "time", seconds);
  const pugi::xml_node properties = node.append_child("properties");
  add_property(properties, "verdict", name_of(test.verdict));
  if (test.check != nullptr) {
    add_property(properties, "fabric", test.check->fabric.value_or(""));
    add_property(properties, "source", test.check->source.value_or(""));
    add_property(properties, "busbw_gbs", csv_number(test.check->busbw_gbs));
    add_property(properties, "floor_gbs", csv_number(test.check->floor_gbs));
    add_collective(properties, *test.check);
  }
  for (const auto& [name, value] : test.properties) add_property(properties, name, value);
  if (test.skipped) return set(node.append_child("skipped"), "message", test.message);
  const std::string details = xml_text(test.message + "\n" + test.findings);
  if (test.verdict == Verdict::pass) {
    node.append_child("system-out").text() = details.c_str();
    return;
  }
  const pugi::xml_node fault = node.append_child(test.verdict == Verdict::fail ? "failure" : "error");
  set(fault, "type", name_of(test.verdict));
  set(fault, "message", test.message);
  fault.text() = details.c_str();
}

}  // namespace

std::string render_junit(const Document& document) {
  const Result& result = document.result;
  const std::vector<TestCase> tests = test_cases(document);
  const auto count = [&](Verdict verdict) { return std::ranges::count(tests, verdict, &TestCase::verdict); };
  const auto skipped = std::ranges::count(tests, true, &TestCase::skipped);
  const std::string seconds = result.provenance ? std::to_string(result.provenance->seconds) : "";
  pugi::xml_document xml;
  pugi::xml_node suites = xml.append_child("testsuites");
  pugi::xml_node suite = suites.append_child("testsuite");
  for (const pugi::xml_node node : {suites, suite}) {
    set(node, "name", "fabricgate " + command_name(result));
    set(node, "tests", std::to_string(tests.size()));
    set(node, "failures", std::to_string(count(Verdict::fail)));
    set(node, "errors", std::to_string(count(Verdict::inconclusive) + count(Verdict::error) - skipped));
    if (!seconds.empty()) set(node, "time", seconds);
  }
  set(suite, "skipped", std::to_string(skipped));
  const pugi::xml_node properties = suite.append_child("properties");
  add_property(properties, "verdict", name_of(result.verdict));
  add_property(properties, "staged", result.staged ? "true" : "false");
  if (result.provenance) {
    set(suite, "timestamp", result.provenance->started);
    set(suite, "hostname", result.provenance->host);
    add_property(properties, "version", result.provenance->version);
  }
  // A check is not timed, so it gets the time of the whole command, and only if it is the only test.
  for (const TestCase& test : tests)
    add_test(suite, test, test.seconds ? std::to_string(*test.seconds) : tests.size() == 1 ? seconds : "");
  std::ostringstream text;
  xml.save(text, "  ");
  return text.str();
}

}  // namespace fabricgate::report
