#include "report/text/text_plan.hpp"

#include <utility>

#include "base/host_list.hpp"
#include "fabricgate/site.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::report {

std::vector<PlanLine> plan_lines(const CheckResult& check) {
  std::vector<PlanLine> lines;
  // `texts_of` gives one node's lines.
  const auto add = [&](std::string label, auto texts_of) {
    std::map<std::string, std::vector<std::string>> hosts_by_text;
    for (const NodeResult& node : check.nodes) {
      for (const std::string& text : texts_of(node)) hosts_by_text[text].push_back(node.name);
    }
    for (const auto& [text, hosts] : hosts_by_text)
      lines.emplace_back(std::exchange(label, {}),
                         hosts.size() == check.nodes.size() ? text : text + " on " + fold_hosts(hosts));
  };
  using Texts = std::vector<std::string>;
  add("platform", [](const NodeResult& node) { return node.platform ? Texts{*node.platform} : Texts(); });
  add("NICs", [](const NodeResult& node) {
    Texts names = node.nics;
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names.empty() ? Texts() : Texts{join(names) + " (from " + node.nics_origin.value_or("detection") + ")"};
  });
  add("env", [](const NodeResult& node) {
    Texts settings;
    for (const auto& [name, value] : node.env)
      settings.push_back(name + "=" + value + " (from " + value_of(node.env_origins, name) + ")");
    return settings;
  });
  return lines;
}

}  // namespace fabricgate::report
