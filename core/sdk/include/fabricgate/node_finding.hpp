#pragma once

#include "fabricgate/facts.hpp"
#include "fabricgate/finding.hpp"

namespace fabricgate {

// A finding about this node and, unless `device` is empty, one of its devices. Give a `remedy` only if it depends on
// the case: the core fills an empty one from the findings file.
inline Finding node_finding(const NodeFacts& node, const std::string& device, std::string id, std::string message,
                            std::string remedy = {}, Severity severity = Severity::error) {
  Finding finding{
      .id = std::move(id), .severity = severity, .message = std::move(message), .remedy = std::move(remedy)};
  if (!node.host.empty()) finding.node = node.host;
  if (!device.empty()) finding.device = device;
  return finding;
}

inline Finding node_warning(const NodeFacts& node, const std::string& device, std::string id, std::string message,
                            std::string remedy = {}) {
  return node_finding(node, device, std::move(id), std::move(message), std::move(remedy), Severity::warning);
}

}  // namespace fabricgate
