// Each document is a result, to which a command may add its own keys.
#pragma once

#include "config/plugins/plugin.hpp"
#include "model/baseline.hpp"
#include "model/inventory.hpp"
#include "model/result.hpp"

namespace fabricgate::report {

std::string json_report(const Result& result);
std::string json_report(const Result& result, const Inventory& inventory);
std::string json_report(const Result& result, const Baseline& baseline);
std::string json_report(const Result& result, const std::vector<NicSettings>& nics);
std::string json_report(const Result& result, const Audit& audit);
std::string json_plugin_list(const Result& result, const std::vector<config::Plugin>& plugins);
std::string json_plugin(const Result& result, const config::Plugin& plugin);

// All that the plugin declares, as indented text.
std::string text_plugin(const config::Plugin& plugin);

}  // namespace fabricgate::report
