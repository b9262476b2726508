// Catches a misspelt finding id. Only a plugin with a findings file is checked, since the others define no ids.
#pragma once

#include "config/plugins/registry.hpp"
#include "workflow/plugin_check/report.hpp"

namespace fabricgate::workflow::conformance {

class FindingIdChecker {
 public:
  FindingIdChecker() = default;
  // Checks the registry's one plugin. Throws if its findings file is damaged.
  explicit FindingIdChecker(const config::Registry& registry);

  // Fails the test if the id that this call returned is not defined.
  void check_returned(const std::string& call, const std::string& id, PluginTest& test) const;
  // Searches the plugin's string literals for near misses of defined ids, because the samples trigger only a few of its
  // findings. This check only warns, because a literal that looks like an id may not be one.
  void check_literals(const std::vector<std::string>& literals, PluginTest& test) const;

 private:
  std::vector<std::string> defined_;  // empty if the plugin has no findings file
};

}  // namespace fabricgate::workflow::conformance
