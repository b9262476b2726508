// The results of `plugins check`, and the notes that the child process, which loads the plugin, sends to its parent.
#pragma once

#include "fabricgate/samples.hpp"
#include "model/plugin_report.hpp"

namespace fabricgate::workflow::conformance {

inline constexpr std::array<std::string_view, 10> test_names{
    "symbols",         "loads",    "description", "no-devices", "empty-evidence",
    "other-transport", "workload", "samples",     "repeatable", "survives"};

// A progress message that the child process sends to its parent, as one line of JSON.
struct Note {
  std::optional<std::string> inside;  // the plugin code that is about to run; empty when it has returned
  std::optional<std::string> name;
  std::optional<PluginTest> test;
  bool last = false;
  FABRICGATE_FIELDS(inside, name, test, last)
};

std::string encode_note(const Note& note);
// Null if the line is not a note.
std::optional<Note> decode_note(std::string_view line);

// The keys and enum words of a reply that this release does not know, as in "the unknown field `x`; did you mean ...".
std::vector<std::string> unknown_fields(const std::string& reply, const Description& read);
std::vector<std::string> unknown_fields(const std::string& reply, const Samples& read);

// All the findings, each prefixed with its plugin's path.
Result result_of(const std::vector<PluginReport>& reports);

}  // namespace fabricgate::workflow::conformance
