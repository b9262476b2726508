// The tests of one plugin. If a call into the plugin fails, they throw the Error "plugin.failed".
#pragma once

#include <functional>

#include "config/plugins/registry.hpp"
#include "workflow/plugin_check/report.hpp"

namespace fabricgate::workflow::conformance {

// Renders the workload of the registry's one plugin in every form. Throws if it cannot.
using Render = std::function<void(const config::Registry&)>;

// The plugin under test. It is alone in its registry, so that other plugins cannot hide its faults or cause failures.
struct Subject {
  const config::Registry& registry;
  const config::Plugin& plugin;
  const Samples& samples;
};

// Checks the library's exported symbols. Returns false if the file is a library with no entry point.
bool test_symbols(const std::string& path, PluginTest& test);
// The NUL-terminated strings in the library's read-only data.
std::vector<std::string> string_literals(const std::string& path);
void test_description(const Description& description, PluginTest& test);
void test_pod_additions(const config::Plugin& plugin, PluginTest& test);
void test_gpu_samples(const config::Plugin& plugin, PluginTest& test);
void test_no_devices(const Subject& subject, PluginTest& test);
void test_workload(const Subject& subject, const Render& render, PluginTest& test);
void test_sample_nodes(const Subject& subject, PluginTest& test);
void test_empty_evidence(const Subject& subject, PluginTest& test);
void test_other_transports(const Subject& subject, PluginTest& test);
void test_sample_logs(const Subject& subject, PluginTest& test);

}  // namespace fabricgate::workflow::conformance
