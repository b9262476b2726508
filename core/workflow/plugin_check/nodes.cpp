// The tests that call the plugin with a node's facts.
#include "base/error.hpp"
#include "config/recipe/recipe.hpp"
#include "fabricgate/sample_log.hpp"
#include "fabricgate/text.hpp"
#include "workflow/plugin_check/tests.hpp"

namespace fabricgate::workflow::conformance {
namespace {

// An ordinary server with one Ethernet interface and no fabric hardware.
NodeFacts plain_node() {
  return {.host = "plain",
          .architecture = "x86_64",
          .interfaces = {{.name = "lo", .up = true, .loopback = true, .addresses = {"127.0.0.1"}},
                         {.name = "eth0", .up = true, .default_route = true, .addresses = {"192.0.2.1"}}}};
}

void check_env(const std::string& call, const Env& env, PluginTest& test) {
  for (const auto& [name, value] : env) {
    if (config::is_variable_name(name)) continue;
    test.fail("workload", call + " sets \"" + name + "\", which is not a valid variable name", "Correct the name.");
  }
}

void try_node_calls(const config::Plugin& plugin, const NodeFacts& node, const Detection& detection, PluginTest& test) {
  check_env("workload", plugin.workload({node, detection}).env, test);
  plugin.examine({node, detection, plugin.description().env});
}

void try_rendering(const Subject& subject, const Render& render, PluginTest& test) {
  try {
    render(subject.registry);
  } catch (const Error& error) {
    test.fail("workload", std::string("its workload does not render: ") + error.what(),
              "Correct what `describe` returns, and try it with `fabricgate render`.");
  }
}

// Returns why the plugin gave no command, or an empty string if it gave one. Some sample nodes are meant to produce no
// command.
std::string try_command(const config::Plugin& plugin, const NodeFacts& node, const Detection& detection,
                        PluginTest& test) {
  Env env = plugin.description().env;
  if (node.process) env.insert(node.process->env.begin(), node.process->env.end());
  try {
    const BenchmarkCommand command = plugin.command({node, detection, {}, env});
    check_env("command", command.env, test);
    const auto error = std::ranges::find(command.findings, Severity::error, &Finding::severity);
    return error == command.findings.end() ? "" : error->message;
  } catch (const Error& error) {
    if (error.id() == "plugin.failed"_id) throw;
    return error.what();
  }
}

void try_reader(const config::Plugin& plugin, PluginTest& test) {
  for (const auto& [what, text] :
       {std::pair<std::string, std::string>{"empty text", ""}, {"a log of NCCL", sample_nccl_log({.network = "IB"})}}) {
    try {
      if (plugin.read_output({text}).empty()) continue;
    } catch (const Error& error) {
      if (error.id() == "plugin.failed"_id) throw;
    }
    test.fail("claims-output", "read_output mistakes " + what + " for its benchmark's output");
  }
}

}  // namespace

void test_no_devices(const Subject& subject, PluginTest& test) {
  for (const NodeFacts& node : {NodeFacts(), plain_node()}) {
    const Detection detection = subject.plugin.detect({node});
    if (!detection.found || subject.plugin.description().fallback) continue;
    return test.fail("matches-empty-node", "detect finds the fabric on a node with no devices");
  }
  if (subject.plugin.description().fallback) test.skip("it is a fallback, which may be found on any node");
}

void test_workload(const Subject& subject, const Render& render, PluginTest& test) {
  const config::Plugin& plugin = subject.plugin;
  const bool own_benchmark = plugin.description().benchmark.has_value();
  std::vector<SampleNode> nodes = subject.samples.nodes;
  nodes.push_back({.node = plain_node()});
  std::vector<std::string> answers;
  for (const SampleNode& sample : nodes) {
    const Detection detection = plugin.detect({sample.node, true});
    if (!detection.found) continue;
    try_node_calls(plugin, sample.node, detection, test);
    answers.push_back(own_benchmark ? try_command(plugin, sample.node, detection, test) : "");
  }
  if (!own_benchmark) {
    if (answers.empty()) {
      test.note = "no sample node has the fabric, so the calls were given a made-up detection";
      const Nic nic{.name = "eth0", .interface = "eth0", .address = "192.0.2.1"};
      try_node_calls(plugin, plain_node(), {.found = true, .nics = {nic}}, test);
    }
    return try_rendering(subject, render, test);
  }
  if (!has(answers, "")) {
    test.fail("workload",
              "the `command` call returned no command for any sample node" + (answers.empty() ? "" : ": " + answers[0]),
              "Make `samples` return a healthy node with the fabric.");
  }
  try_reader(plugin, test);
}

void test_gpu_samples(const config::Plugin& plugin, PluginTest& test) {
  const GpuVendor vendor{.gpus = *plugin.description().gpus};
  const std::vector<SampleNode> samples = plugin.samples().nodes;
  try_node_calls(plugin, plain_node(), {}, test);
  test.note = counted(samples.size(), "node");
  if (samples.empty()) test.skip("the plugin has no samples");
  for (const SampleNode& sample : samples) {
    try_node_calls(plugin, sample.node, {}, test);
    if (std::ranges::any_of(sample.node.pci, [&](const PciDevice& device) { return vendor.makes(device); }) ==
        sample.found)
      continue;
    test.fail("sample-node", "on the sample node \"" + sample.name + "\", `gpus.devices` matches " +
                                 (sample.found ? "no device" : "a device, but should not"));
  }
}

void test_sample_nodes(const Subject& subject, PluginTest& test) {
  for (const SampleNode& sample : subject.samples.nodes) {
    // A plugin with no `detect` is found only when the user asks for it by name.
    const Detection detection = subject.plugin.detect({sample.node, !subject.plugin.detects()});
    const auto differs = [&](const std::string& how) {
      test.fail("sample-node", "on the sample node \"" + sample.name + "\", " + how);
    };
    std::vector<std::string> nics(detection.nics.size());
    std::ranges::transform(detection.nics, nics.begin(), &Nic::name);
    if (detection.found != sample.found) {
      differs(std::string(detection.found ? "the fabric is found, but should not be" : "the fabric is not found") +
              (detection.reason.empty() ? "" : ": " + detection.reason));
    } else if (sample.nics && !std::ranges::is_permutation(nics, *sample.nics)) {
      differs("the NICs are [" + join(nics) + "], not [" + join(*sample.nics) + "]");
    }
  }
}

}  // namespace fabricgate::workflow::conformance
