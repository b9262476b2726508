// What each finding id means and what to do about it, from configs/findings.yaml and the plugins' findings files.
#pragma once

#include <set>

#include "config/plugins/registry.hpp"

namespace fabricgate::config {

struct FindingDefinition {
  std::string id;
  std::optional<std::string> plugin;  // null for an id that the core defines
  std::string means;
  std::string remedy;
  bool node_fault = false;  // as an error, it shows a fault of the node itself, so a hook may drain the node
};

// The next two functions throw Error "input.findings", naming the file and line.
std::vector<FindingDefinition> core_finding_definitions();
// Empty if the plugin has no findings file.
std::vector<FindingDefinition> finding_definitions_of(const Plugin& plugin);

// The ids that the core's and the plugins' findings files mark as faults of the node.
std::set<std::string> node_fault_ids(const Registry& registry);

// Gives each finding the remedy that `by_id` has for it, if any. See GpuSupport::remedies.
void replace_remedies(const std::map<std::string, std::string>& by_id, std::vector<Finding>& findings);

// Looks up the default remedy for a finding's id. A finding sets its own remedy only if it has more specific advice.
class Remedies {
 public:
  explicit Remedies(const Registry& registry) : registry_(registry) {}

  std::string for_finding(const Finding& finding) const;
  void fill_in(std::vector<Finding>& findings) const;

 private:
  const Registry& registry_;
  mutable std::optional<std::map<std::string, std::string>> by_id_;  // read at first use
};

}  // namespace fabricgate::config
