#include <yaml-cpp/emitter.h>

#include "base/host_list.hpp"
#include "workflow/localize/switches/layout.hpp"

namespace fabricgate::workflow {

std::string layout_document(const std::vector<Switch>& switches) {
  YAML::Emitter out;
  const auto list = [&](const char* key, const std::vector<std::string>& names) {
    if (names.empty()) return;
    out << YAML::Key << key << YAML::Value << YAML::Flow << YAML::BeginSeq;
    for (const std::string& name : names) out << name;
    out << YAML::EndSeq;
  };
  out << YAML::BeginMap << YAML::Key << "version" << YAML::Value << layout_version;
  out << YAML::Key << "switches" << YAML::Value << YAML::BeginMap;
  for (const Switch& one : switches) {
    out << YAML::Key << one.name << YAML::Value << YAML::BeginMap;
    for (const auto& [key, names] : {std::pair{"nodes", &one.nodes}, {"switches", &one.switches}}) {
      if (!names->empty()) out << YAML::Key << key << YAML::Value << fold_hosts(*names, max_hosts);
    }
    list("rails", one.rails);
    out << YAML::EndMap;
  }
  out << YAML::EndMap << YAML::EndMap;
  return std::string(out.c_str()) + "\n";
}

}  // namespace fabricgate::workflow
