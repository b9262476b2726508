#include "plan/requirements.hpp"

#include <set>
#include <utility>

#include "base/finding_id.hpp"
#include "base/units.hpp"
#include "fabricgate/node_finding.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"
#include "model/fabric_rules.hpp"

namespace fabricgate::plan {
namespace {

// Whether a container or scheduler deliberately gave the job only part of a node that has `whole` GPUs in all. A
// deliberate part divides the node evenly, as a half or a quarter does. Seven GPUs out of eight is a fault.
bool is_share_of_node(const NodeFacts& node, int whole) {
  const auto offered = static_cast<int>(gpus_in_job(node));
  return offered > 0 && offered < whole && whole % offered == 0 && node.gpus_given == offered &&
         std::ssize(node.gpus) >= whole;
}

template <class Value>
void fill_in(std::optional<Stated<Value>>& wanted, const std::optional<Stated<Value>>& usual,
             const Platform& platform) {
  if (!wanted && usual) wanted = {usual->value, "the platform " + platform.name};
}

void fill_in_network(const NodeFacts& node, const Platform& platform, const Expectation& stated, Expectation& expect) {
  fill_in(expect.nics, platform.expect.nics, platform);
  fill_in(expect.network_gbps, platform.expect.network_gbps, platform);
  const int whole = platform.expect.gpus ? platform.expect.gpus->value : 0;
  const auto offered = static_cast<int>(gpus_in_job(node));
  const bool stated_smaller = stated.gpus && stated.gpus->value <= offered && offered < whole;
  if (!stated_smaller && !is_share_of_node(node, whole)) return;
  if (expect.nics) expect.nics->value = std::max(1, expect.nics->value * offered / whole);
  if (expect.network_gbps) expect.network_gbps->value = expect.network_gbps->value * offered / whole;
}

Finding unchecked(const NodeFacts& node, const std::string& what, const std::string& origin) {
  return node_warning(node, "", unchecked_id,
                      "not checked: " + what + " that " + origin + " expects, because the node did not report it");
}

void check_version(const NodeFacts& node, const std::string& what, const std::string& version,
                   const std::optional<Expectation::Alternatives>& wanted, const std::string& device,
                   std::vector<Finding>& findings) {
  if (!wanted) return;
  if (version.empty()) {
    findings.push_back(unchecked(node, "the version of " + what, wanted->origin));
  } else if (std::ranges::none_of(wanted->value,
                                  [&](const std::string& one) { return config::is_version(one, version); })) {
    findings.push_back(
        node_finding(node, device, "expect.version"_id,
                     what + " is " + version + ", but " + wanted->origin + " expects " + join(wanted->value, " or ")));
  }
}

void check_gpu_count(const NodeFacts& node, const Stated<int>& wanted, bool by_user, bool uses_gpus,
                     std::vector<Finding>& findings) {
  const std::size_t present = std::max(node.gpus.size(), node.cuda ? node.cuda->devices.size() : 0);
  const std::size_t offered = uses_gpus ? gpus_in_job(node) : present;
  if (std::cmp_greater_equal(offered, wanted.value)) return;
  const std::string has =
      offered < present ? "the job can use " + std::to_string(offered) + " of the node's " + counted(present, "GPU")
                        : "the node has " + counted(present, "GPU");
  if (!by_user && is_share_of_node(node, wanted.value)) {
    findings.push_back(node_finding(node, "", "expect.excused"_id,
                                    has + ", so it needs only that share of what " + wanted.origin + " expects",
                                    "Give the job the whole node to test all of it.", Severity::info));
    return;
  }
  findings.push_back(node_finding(node, "", "expect.gpus"_id,
                                  has + ", but " + wanted.origin + " expects " + std::to_string(wanted.value)));
}

void check_gpu_model(const NodeFacts& node, const Expectation::Alternatives& wanted, bool by_user,
                     std::vector<Finding>& findings) {
  std::set<std::string> others;
  bool named = false;
  for (const CudaDevice& gpu : node.cuda ? node.cuda->devices : std::vector<CudaDevice>()) {
    if (trim(gpu.name).empty()) continue;
    named = true;
    if (std::ranges::none_of(wanted.value, [&](const std::string& one) { return config::is_gpu_model(one, gpu.name); }))
      others.insert(gpu.name);
  }
  if (!others.empty()) {
    findings.push_back(node_finding(
        node, "", "expect.gpu-model"_id,
        "the node has " + join(others) + ", but " + wanted.origin + " expects " + join(wanted.value, " or ")));
  } else if (by_user && !named) {
    findings.push_back(unchecked(node, "the GPU model", wanted.origin));
  }
}

// The fabric that the node's platform should have, if a different one was detected or the user asked for sockets. Empty
// otherwise, and also if a plugin for one of the platform's fabrics is not loaded, or the engine cannot use it.
std::string missing_fabric(const config::Registry& registry, const Selection& selection, const NodeFacts& node) {
  const Platform* platform = selection.choice.requirements->references.find_platform(node);
  const bool other_by_choice = selection.named() && !selection.plugin->description().fallback;
  if (platform == nullptr || other_by_choice || is_one_of(selection.plugin->description(), platform->fabrics))
    return {};
  const auto is_loaded = [&](const std::string& name) {
    const auto plugin = std::ranges::find(registry.plugins, name, &config::Plugin::name);
    return plugin != registry.plugins.end() &&
           (selection.choice.engine == Engine::nccl || !plugin->description().nccl_only);
  };
  return !platform->fabrics.empty() && std::ranges::all_of(platform->fabrics, is_loaded) ? platform->fabrics.front()
                                                                                         : "";
}

void note_unknown_fabric(const config::Registry& registry, const config::Plugin& selected, const References& references,
                         const NodeFacts& node, std::vector<Finding>& findings) {
  const Platform* platform = references.find_platform(node);
  if (platform == nullptr || is_one_of(selected.description(), platform->fabrics)) return;
  for (const std::string& fabric : platform->fabrics) {
    if (std::ranges::count(registry.plugins, fabric, &config::Plugin::name) != 0) continue;
    findings.push_back(node_finding(
        node, "", "expect.excused"_id,
        "the NICs of the platform " + platform->name + " are not checked, because no plugin is named " + fabric,
        "Load that fabric's plugin with --plugin-dir, or correct the platform's `fabrics`.", Severity::warning));
  }
}

// The number and total rate of a node's compute NICs, as far as they are known.
struct Network {
  int cards = 0;
  std::optional<double> gbps;
  bool at_most = false;  // the rate is only an upper bound
};

Network network_of(const Detection& detection) {
  Network network{detection.cards.value_or(static_cast<int>(detection.nics.size())), detection.line_rate_gbps};
  network.at_most = !network.gbps && detection.weight_gbps > 0;
  if (network.at_most) network.gbps = detection.weight_gbps;
  return network;
}

// Returns a message such as "the node has 1 compute NIC with 100 Gb/s, but the platform X expects 32 with 3200 Gb/s".
std::string describe_shortfall(const Network& network, const Expectation& expect) {
  std::string text = "the node has " + counted(network.cards, "compute NIC");
  if (network.cards > 0 && network.gbps)
    text += std::string(" with ") + (network.at_most ? "at most " : "") + format_figure(*network.gbps) + " Gb/s";
  if (expect.nics && expect.network_gbps && expect.nics->origin != expect.network_gbps->origin) {
    return text + ", but " + expect.nics->origin + " expects " + std::to_string(expect.nics->value) + " and " +
           expect.network_gbps->origin + " expects " + format_figure(expect.network_gbps->value) + " Gb/s";
  }
  std::vector<std::string> wanted;
  if (expect.nics) wanted.push_back(std::to_string(expect.nics->value));
  if (expect.network_gbps) wanted.push_back(format_figure(expect.network_gbps->value) + " Gb/s");
  return text + ", but " + (expect.nics ? expect.nics->origin : expect.network_gbps->origin) + " expects " +
         join(wanted, " with ");
}

bool falls_short(const Network& network, const Expectation& expect) {
  return (expect.network_gbps && network.gbps && *network.gbps < expect.network_gbps->value) ||
         (expect.nics && network.cards < expect.nics->value);
}

Finding excused(const NodeFacts& node, const std::string& shortfall, const std::string& excuse,
                Severity severity = Severity::info) {
  return node_finding(node, "", "expect.excused"_id, shortfall + "; this is allowed because " + excuse,
                      /*remedy=*/"", severity);
}

// Makes the expected rate the detection's line rate. If the job has only part of a node, that rate may already be
// scaled down to that part. Setting `gpus_served` then stops the floor from being scaled down again.
void take_as_line_rate(const NodeFacts& node, const Expectation& stated, const Stated<double>& gbps,
                       Detection& detection) {
  const auto offered = static_cast<int>(gpus_in_job(node));
  const bool of_the_job = stated.gpus ? stated.gpus->value == offered : !stated.network_gbps && !stated.nics;
  if (of_the_job && offered < std::ssize(node.gpus)) detection.gpus_served = offered;
  detection.line_rate_gbps = gbps.value;
  detection.payload_gbps.reset();
  detection.line_rate_basis = format_figure(gbps.value) + " Gb/s, from " + gbps.origin;
}

Expectation merge(const NodeFacts& node, const Expectation& stated, const References& references,
                  const Description& fabric) {
  Expectation expect = stated;
  const Platform* platform = references.find_platform(node);
  if (platform == nullptr) return expect;
  fill_in(expect.gpus, platform->expect.gpus, *platform);
  fill_in(expect.gpu_model, platform->expect.gpu_model, *platform);
  fill_in(expect.driver, platform->expect.driver, *platform);
  fill_in(expect.nccl, platform->expect.nccl, *platform);
  if (!platform->fabrics.empty() && !is_one_of(fabric, platform->fabrics)) return expect;
  fill_in(expect.firmware, platform->expect.firmware, *platform);
  if (!expect.nics && !expect.network_gbps) fill_in_network(node, *platform, stated, expect);
  // A user who states the platform's full rate is not describing a smaller node, so the platform's NIC count still
  // applies.
  if (stated.network_gbps && platform->expect.network_gbps &&
      stated.network_gbps->value >= platform->expect.network_gbps->value) {
    fill_in(expect.nics, platform->expect.nics, *platform);
  }
  if (stated.nics && !stated.network_gbps && platform->expect.nics && platform->expect.network_gbps) {
    // The user stated only the number of cards. Each card must still have the platform's rate per card.
    const int cards = platform->expect.nics->value;
    fill_in(expect.network_gbps, platform->expect.network_gbps, *platform);
    expect.network_gbps->value = expect.network_gbps->value * std::min(stated.nics->value, cards) / cards;
  }
  return expect;
}

}  // namespace

bool is_shortfall(const Finding& finding) {
  return finding.severity == Severity::error && finding.id.starts_with("expect.");
}

Expectation expected_of(const NodeFacts& node, const Requirements& requirements, const Description& fabric) {
  return merge(node, requirements.stated, requirements.references, fabric);
}

std::vector<Finding> check_expected_gpus(const NodeFacts& node, const Requirements& requirements,
                                         const GpuVendor& vendor, bool uses_gpus) {
  const Expectation expect = expected_of(node, requirements, {});
  std::vector<Finding> findings;
  if (expect.gpus) check_gpu_count(node, *expect.gpus, requirements.stated.gpus.has_value(), uses_gpus, findings);
  const auto usual = merge(node, {}, requirements.references, {}).gpus;
  if (findings.empty() && usual && std::cmp_less(gpus_in_job(node), usual->value) && requirements.stated.gpus) {
    findings.push_back(excused(node,
                               "the job can use " + counted(gpus_in_job(node), "GPU") + ", but " + usual->origin +
                                   " expects " + std::to_string(usual->value),
                               "the recipe's `expect` asks for less"));
  }
  if (!uses_gpus) return findings;
  if (expect.gpu_model) check_gpu_model(node, *expect.gpu_model, requirements.stated.gpu_model.has_value(), findings);
  check_version(node, "the GPU driver", value_of(node.versions, vendor.driver_key()), expect.driver, "", findings);
  check_version(node, vendor.gpus.libraries.collectives, node.nccl ? node.nccl->version : "", expect.nccl, "",
                findings);
  return findings;
}

std::vector<Finding> check_expected_network(const config::Registry& registry, const Selection& selection,
                                            const NodeFacts& node, Detection& detection) {
  const std::string missing = missing_fabric(registry, selection, node);
  const bool fallback = selection.plugin->description().fallback;
  const Requirements& requirements = *selection.choice.requirements;
  const Description& fabric = (missing.empty() ? *selection.plugin : registry.find(missing, "")).description();
  const Expectation expect = expected_of(node, requirements, fabric);
  const bool by_user = requirements.stated.nics || requirements.stated.network_gbps;
  const bool counts = !fallback && (missing.empty() || by_user);
  const Network network = counts ? network_of(detection) : Network{.gbps = 0};

  std::vector<Finding> findings;
  std::set<std::string> seen;
  for (const RdmaPort& port : node.ports) {
    if (std::ranges::count(detection.nics, port.device, &Nic::name) != 0 && seen.insert(port.device).second)
      check_version(node, "the firmware of " + port.device, port.firmware, expect.firmware, port.device, findings);
  }
  if (expect.firmware && seen.empty())
    findings.push_back(unchecked(node, "the NICs' firmware", expect.firmware->origin));

  if (!by_user) note_unknown_fabric(registry, *selection.plugin, requirements.references, node, findings);
  if (falls_short(network, expect)) {
    const std::string message = describe_shortfall(network, expect);
    if (detection.only_these || (fallback && selection.named())) {
      const std::string excuse = fallback && selection.named()
                                     ? selection.choice.origin + " asks for " + selection.plugin->name()
                                     : "--nics or the recipe names the NICs to use";
      findings.push_back(excused(node, message, excuse, by_user ? Severity::warning : Severity::info));
      return findings;
    }
    findings.push_back(node_finding(node, "", "expect.network"_id, message));
    // Derive the floor from the expected rate, so that missing NICs do not lower it.
    if (counts && expect.network_gbps && detection.line_rate_gbps < expect.network_gbps->value)
      take_as_line_rate(node, requirements.stated, *expect.network_gbps, detection);
    return findings;
  }
  if (const Expectation usual = merge(node, {}, requirements.references, fabric); falls_short(network, usual))
    findings.push_back(excused(node, describe_shortfall(network, usual), "`expect` or --line-rate asks for less"));
  if (expect.network_gbps && !detection.line_rate_gbps) {
    findings.push_back(node_finding(node, "", rate_assumed_id,
                                    "the NICs do not report their full rate, so the " +
                                        format_figure(expect.network_gbps->value) + " Gb/s that " +
                                        expect.network_gbps->origin + " expects is assumed as the line rate",
                                    /*remedy=*/"", Severity::info));
    take_as_line_rate(node, requirements.stated, *expect.network_gbps, detection);
  }
  return findings;
}

}  // namespace fabricgate::plan
