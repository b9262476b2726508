#include "workflow/plugin_check/suite.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "config/findings/catalogue.hpp"
#include "config/plugins/loader.hpp"
#include "fabricgate/text.hpp"
#include "model/checks.hpp"
#include "workflow/plugin_check/call_log.hpp"
#include "workflow/plugin_check/finding_ids.hpp"
#include "workflow/plugin_check/replies.hpp"

namespace fabricgate::workflow::conformance {
namespace {

constexpr const char* reply_remedy = "Make the call return 0 and write the JSON that the SDK's headers describe.";

class Suite {
 public:
  Suite(std::string path, int notes) : path_(std::move(path)), notes_(notes) {}

  bool run(const Render& render) {
    if (load()) try_calls(render);
    send({.inside = "its static destructors"});
    return !failed_;
  }

 private:
  void send(const Note& note) const { write_all(notes_, encode_note(note)); }

  // Runs one test. If it throws an Error, the test fails with a finding of that `kind`.
  TestOutcome attempt(const std::string& name, const std::function<void(PluginTest&)>& body,
                      const std::string& kind = "call-failed") {
    PluginTest test{.name = name, .outcome = TestOutcome::pass};
    try {
      body(test);
    } catch (const Error& error) {
      std::string reason = error.what();
      if (reason.starts_with(path_ + ": ")) reason.erase(0, path_.size() + 2);
      test.fail(kind, reason, kind == "load" || error.id() != "plugin.failed"_id ? error.remedy() : reply_remedy);
    }
    for (const auto& [call, field] : std::exchange(new_typos_, {})) flag_typos(call, {field}, test);
    for (const auto& [id, call] : std::exchange(new_ids_, {})) id_checker_.check_returned(call, id, test);
    config::Remedies(registry_).fill_in(test.findings);
    send({.inside = "", .test = test});
    failed_ = failed_ || test.outcome == TestOutcome::fail;
    return test.outcome;
  }

  static void flag_typos(const std::string& call, const std::vector<std::string>& unknown, PluginTest& test) {
    for (const std::string& field : unknown) {
      test.fail("unknown-field", call + " returns " + field);
    }
  }

  // Each unknown field or finding id is reported once, by the first test that sees it.
  void note_typos(const std::string& call) {
    for (const std::string& field : unknown_fields_of_call(call, calls_.replies[call])) {
      if (typos_.emplace(call, field).second) new_typos_.emplace(call, field);
    }
    for (const std::string& id : finding_ids_in(calls_.replies[call])) {
      if (ids_.insert(id).second) new_ids_.emplace(id, call);
    }
  }

  // Warns if a shipped plugin has the same name. The installed folder is searched first, so the shipped plugin would be
  // loaded instead of this one.
  void warn_of_taken_name(const std::string& name, PluginTest& test) const {
    const std::string shipped = config::plugin_folders({}).folders.front() + "/" + name + ".so";
    std::error_code error;
    if (!std::filesystem::exists(shipped, error) || std::filesystem::equivalent(shipped, path_, error)) return;
    test.findings.push_back(
        {.id = "plugin.skipped"_id,
         .severity = Severity::warning,
         .message = "its name, " + name + ", is already used by " + shipped + ", so it would be skipped",
         .remedy = "Rename it, unless it is meant to replace that file."});
  }

  void open(PluginTest& test) {
    config::require_loadable(path_);
    bool lacks_entry = false;
    attempt("symbols", [&](PluginTest& symbols) { lacks_entry = !test_symbols(path_, symbols); }, "load");
    if (lacks_entry) return test.skip("it has no entry point");
    send({.inside = "its static constructors"});
    const config::PluginLibrary library = config::open_library(path_);
    library_ = library.handle;
    send({.inside = config::entry_symbol});
    const fabricgate_plugin table = logging_table(config::table_of(library, path_), calls_);
    calls_.on_enter = [this](const std::string& call) {
      described_ = true;
      send({.inside = call});
      if (call.empty()) note_typos(call_);
      call_ = call;
    };
    try {
      config::Plugin plugin(table, path_);
      std::vector<config::Plugin>& list = plugin.description().gpus ? registry_.gpu_plugins : registry_.plugins;
      plugin_ = &list.emplace_back(std::move(plugin));
    } catch (const Error&) {
      if (!described_) throw;
      bad_description_ = std::current_exception();
    }
    // List the implemented calls, so that the plugin's author notices if a misnamed function is missing.
    test.note = "it implements " + join(implemented_calls(table));
  }

  void describe(PluginTest& test) {
    if (bad_description_) std::rethrow_exception(bad_description_);
    const Description& description = plugin_->description();
    send({.name = description.name});
    add_plugin_check(description);
    flag_typos("describe", unknown_fields(calls_.replies["describe"], description), test);
    test_description(description, test);
    warn_of_taken_name(description.name, test);
    id_checker_ = FindingIdChecker(registry_);
    id_checker_.check_literals(string_literals(path_), test);
  }

  bool load() {
    if (attempt("loads", [this](PluginTest& test) { open(test); }, "load") != TestOutcome::pass) return false;
    attempt("description", [this](PluginTest& test) { describe(test); }, "description");
    return plugin_ != nullptr;
  }

  void try_fabric_calls(const Render& render) {
    Samples samples;
    const Subject subject{registry_, *plugin_, samples};
    attempt("no-devices", [&](PluginTest& test) { test_no_devices(subject, test); });
    attempt("empty-evidence", [&](PluginTest& test) { test_empty_evidence(subject, test); });
    attempt("other-transport", [&](PluginTest& test) { test_other_transports(subject, test); });
    attempt("samples", [&](PluginTest& test) {
      samples = subject.plugin.samples();
      test.note = counted(samples.nodes.size(), "node") + " and " + counted(samples.logs.size(), "log");
      if (samples.nodes.empty() && samples.logs.empty()) test.skip("the plugin has no samples");
      flag_typos("samples", unknown_fields(calls_.replies["samples"], samples), test);
      test_sample_nodes(subject, test);
      test_sample_logs(subject, test);
    });
    attempt("workload", [&](PluginTest& test) {
      test_pod_additions(subject.plugin, test);
      test_workload(subject, render, test);
    });
  }

  void try_calls(const Render& render) {
    const config::Plugin& plugin = *plugin_;
    if (plugin.description().gpus) {
      attempt("samples", [&](PluginTest& test) { test_gpu_samples(plugin, test); });
      attempt("workload", [&](PluginTest& test) { test_pod_additions(plugin, test); });
    } else if (!plugin.is_auditor()) {
      try_fabric_calls(render);
    }
    attempt("repeatable", [&](PluginTest& test) {
      if (plugin.audits()) plugin.audit({}, {});
      for (const std::string& call : calls_.unstable) {
        test.fail("unstable", call + " gave different answers to the same request");
      }
    });
  }

  std::string path_;
  int notes_;
  CallLog calls_;
  std::string call_;
  std::set<std::pair<std::string, std::string>> typos_;  // the (call, misspelt field) pairs seen so far
  std::set<std::pair<std::string, std::string>> new_typos_;
  FindingIdChecker id_checker_;
  std::set<std::string> ids_;
  std::map<std::string, std::string> new_ids_;  // for each new id, the call that returned it
  std::shared_ptr<void> library_;
  config::Registry registry_;
  const config::Plugin* plugin_ = nullptr;
  bool described_ = false;
  bool failed_ = false;
  std::exception_ptr bad_description_;
};

}  // namespace

bool run_suite(const std::string& path, const Render& render) {
  const int notes = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const bool passed = Suite(path, notes).run(render);
  write_all(notes, encode_note({.last = true}));  // sent last, after the plugin is unloaded
  close(notes);
  return passed;
}

}  // namespace fabricgate::workflow::conformance
