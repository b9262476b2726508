// Helpers for a plugin whose fabric NCCL reaches through aws-ofi-nccl and one of libfabric's providers.
#pragma once

#include "fabricgate/detection.hpp"
#include "fabricgate/node_finding.hpp"

namespace fabricgate {

// Returns a carrier for each provider under each network name: every name that aws-ofi-nccl has used, and "host" for
// the host engine.
inline std::vector<Carrier> libfabric_carriers(const std::vector<std::string>& providers) {
  std::vector<Carrier> carriers;
  for (const char* network : {"Libfabric", "AWS Libfabric", "OFI", "host"}) {
    for (const std::string& provider : providers) carriers.push_back({.network = network, .provider = provider});
  }
  return carriers;
}

// Warns if libfabric does not offer the provider. This is not an error, because aws-ofi-nccl may ship with a separate
// libfabric that the agent does not see.
inline void warn_without_provider(const NodeFacts& node, const std::string& provider, const std::string& remedy,
                                  Detection& detection) {
  if (!node.libfabric || std::ranges::none_of(detection.nics, &Nic::usable)) return;
  const LibraryFacts& library = *node.libfabric;
  const auto is_from_provider = [&](const std::string& offer) { return offer.starts_with(provider + "/"); };
  if (std::ranges::any_of(library.offers, is_from_provider)) return;
  const std::string lack = "libfabric " + library.version + " does not offer the " + provider + " provider";
  detection.findings.push_back(node_finding(node, "", "libfabric.no-provider",
                                            library.error.empty() ? lack : library.error, remedy, Severity::warning));
}

}  // namespace fabricgate
