// The results of `plugins check`, and the notes that the child process, which loads the plugin, sends to its parent.
#pragma once

#include "fabricgate/samples.hpp"
#include "model/result.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::workflow::conformance {

inline constexpr std::array<std::string_view, 10> test_names{
    "symbols",         "loads",    "description", "no-devices", "empty-evidence",
    "other-transport", "workload", "samples",     "repeatable", "survives"};

enum class Outcome { pass, fail, skipped };
constexpr std::array<std::string_view, 3> spellings(Outcome) {
  return {"pass", "fail", "skipped"};
}

struct Test {
  std::string name;
  Outcome outcome = Outcome::pass;
  std::string note;  // what was tested, or why it was skipped
  std::vector<Finding> findings;
  FABRICGATE_FIELDS(name, outcome, note, findings)

  // The finding's id is "conformance." followed by `kind`. An empty remedy is filled from findings.yaml.
  void fail(const std::string& kind, const std::string& message, const std::string& remedy = {});
  void skip(const std::string& reason);
};

struct PluginReport {
  std::string path;
  std::optional<std::string> name;  // null if `describe` never succeeded
  Verdict verdict = Verdict::pass;
  std::vector<Test> tests;
  FABRICGATE_FIELDS(path, name, verdict, tests)
};

// One line from the child.
struct Note {
  std::optional<std::string> inside;  // the plugin code that is about to run; empty when it has returned
  std::optional<std::string> name;
  std::optional<Test> test;
  bool last = false;
  FABRICGATE_FIELDS(inside, name, test, last)
};

std::string encode_note(const Note& note);
// Null if the line is not a note.
std::optional<Note> decode_note(std::string_view line);

// The keys of a reply that this release does not know, each with the most similar known key.
std::vector<std::string> unknown_fields(const std::string& reply, const Description& read);
std::vector<std::string> unknown_fields(const std::string& reply, const Samples& read);

// All the findings, each prefixed with its plugin's path.
Result result_of(const std::vector<PluginReport>& reports);
std::string json_conformance(const Result& result, const std::vector<PluginReport>& reports);
std::string text_conformance(const Result& result, const std::vector<PluginReport>& reports,
                             const report::Palette& palette);

}  // namespace fabricgate::workflow::conformance
