// Each document is a result, to which a command may add its own keys.
#pragma once

#include "workflow/gate/inventory.hpp"

namespace fabricgate {

std::string json_report(const Result& result);
std::string json_report(const Result& result, const Inventory& inventory);
std::string json_report(const Result& result, const Baseline& baseline);
std::string json_report(const Result& result, const std::vector<NicSettings>& nics);
std::string json_report(const Result& result, const Audit& audit);
std::string json_plugin_list(const Result& result, const std::vector<Plugin>& plugins);
std::string json_plugin(const Result& result, const Plugin& plugin);

// All that the plugin declares, as indented text.
std::string text_plugin(const Plugin& plugin);

}  // namespace fabricgate
