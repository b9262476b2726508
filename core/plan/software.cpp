#include "plan/software.hpp"

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "fabricgate/text.hpp"
#include "model/fabric_rules.hpp"

namespace fabricgate::plan {
namespace {

// As in "CUDA 12.8 on gpu[01-02]; CUDA 13.0 on gpu03".
std::string describe_drivers(const std::vector<const NodeFacts*>& fleet) {
  std::map<int, std::vector<std::string>> hosts_by_version;
  for (const NodeFacts* node : fleet) {
    if (node->cuda && node->cuda->driver_version) hosts_by_version[*node->cuda->driver_version].push_back(node->host);
  }
  std::vector<std::string> parts;
  parts.reserve(hosts_by_version.size());
  for (const auto& [version, hosts] : hosts_by_version) {
    parts.push_back("CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10) + " on " +
                    fold_hosts(hosts));
  }
  return join(parts, "; ");
}

// Goes by the facts, because the logs of a job that ended early often single out no node.
bool any_driver_is_older_than_most(const std::vector<NodeFacts>& tried, const std::vector<const NodeFacts*>& fleet) {
  const auto version_of = [](const NodeFacts& node) { return node.cuda ? node.cuda->driver_version : std::nullopt; };
  return std::ranges::any_of(tried, [&](const NodeFacts& node) {
    const auto is_newer = [&](const NodeFacts* other) { return version_of(*other) > version_of(node); };
    return version_of(node) && 2 * std::ranges::count_if(fleet, is_newer) > std::ssize(fleet);
  });
}

// What each node's facts say of the library that the engine loads. Nodes that did not query it are left out.
std::vector<LibraryFacts> libraries_of(const std::vector<const NodeFacts*>& fleet, Engine engine) {
  std::vector<LibraryFacts> libraries;
  for (const NodeFacts* node : fleet) {
    if (const auto& library = engine == Engine::host ? node->libfabric : node->nccl) libraries.push_back(*library);
  }
  return libraries;
}

// A library that does not load has no version.
bool are_alike(const std::vector<LibraryFacts>& libraries) {
  return !libraries.empty() &&
         std::ranges::count(libraries, libraries.front().version, &LibraryFacts::version) == std::ssize(libraries);
}

bool all_lack(const std::vector<LibraryFacts>& libraries, const std::string& provider) {
  const auto is_from_provider = [&](const std::string& offer) { return offer.starts_with(provider + "/"); };
  return !libraries.empty() && std::ranges::none_of(libraries, [&](const LibraryFacts& library) {
    return std::ranges::any_of(library.offers, is_from_provider);
  });
}

}  // namespace

void require_env_script(const Description& fabric, const std::vector<const NodeFacts*>& fleet) {
  const auto may_work = [&](const NodeFacts* node) { return why_script_fails(*node, fabric).empty(); };
  if (fleet.empty() || std::ranges::any_of(fleet, may_work)) return;
  throw Error("env.script"_id, why_script_fails(*fleet.front(), fabric) + ". It works on no node, so none is blamed");
}

void require_suitable_software(const std::vector<Finding>& findings, Engine engine, const Description& fabric,
                               const std::vector<NodeFacts>& tried, const std::vector<const NodeFacts*>& fleet) {
  if (engine == Engine::nccl) require_env_script(fabric, fleet);
  const std::string provider = fabric.provider.substr(0, fabric.provider.find(';'));
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::error) continue;
    if (finding.id == "setup.old-agent"_id) throw Error(finding.id, finding.message, finding.remedy);
    if (finding.id == "gpu.driver-too-old"_id && !any_driver_is_older_than_most(tried, fleet)) {
      const std::string drivers = describe_drivers(fleet);
      throw Error(finding.id, finding.message + (drivers.empty() ? "" : ". The drivers support " + drivers),
                  finding.remedy);
    }
    if (finding.id == "library.missing"_id && are_alike(libraries_of(fleet, engine))) {
      throw Error(
          finding.id, finding.message + ". The nodes do not differ in this library, so none is blamed",
          "Use --image to choose an image with a working copy of it, or install it on the nodes. If it is there "
          "already, add its folder with --env LD_LIBRARY_PATH=FOLDER.");
    }
    if (finding.id == "host.open-files"_id) throw Error(finding.id, finding.message, finding.remedy);
    if (finding.id == "host.no-provider"_id && all_lack(libraries_of(fleet, engine), provider)) {
      throw Error(finding.id, finding.message + ". No node's libfabric offers " + provider,
                  "Use --image to choose an image where `fi_info -p " + provider +
                      "` lists the NICs, or install such a libfabric and the NICs' rdma-core provider on the nodes. "
                      "On nodes with GPUs, you can use --engine nccl instead.");
    }
  }
}

}  // namespace fabricgate::plan
