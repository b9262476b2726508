#include "report/machine/json_report.hpp"

#include "fabricgate/json.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report {
namespace {

std::string document(const Result& result, const Json& additions) {
  Json whole = to_json(result);
  whole.update(additions);
  return dump(whole, 2) + "\n";
}

Json declaration(const config::Plugin& plugin) {
  Json declared = to_json(plugin.description());
  declared["path"] = plugin.path();
  declared["abi_version"] = plugin.abi_version();
  return declared;
}

// From the JSON, so that a field that is added to a description cannot be forgotten here.
void outline(const Json& value, const std::string& indent, std::string& text) {
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    const bool blank = entry->empty() || (entry->is_string() && entry->get<std::string>().empty());
    if (blank && !indent.empty()) continue;
    text += indent + (value.is_object() ? printable(entry.key()) + ":" : "-");
    if (blank || !entry->is_structured()) {
      text +=
          " " + (blank ? "(none)" : printable(entry->is_string() ? entry->get<std::string>() : dump(*entry))) + "\n";
    } else if (std::string inner; value.is_array()) {
      outline(*entry, indent + "  ", inner);
      text += inner.empty() ? "\n" : inner.substr(indent.size() + 1);
    } else {
      outline(*entry, indent + "  ", text += "\n");
    }
  }
}

}  // namespace

std::string json_report(const Result& result) {
  return document(result, Json::object());
}

std::string json_report(const Result& result, const Inventory& inventory) {
  return document(result, to_json(inventory));
}

std::string json_report(const Result& result, const Baseline& baseline) {
  return document(result, {{"baseline", to_json(baseline)}});
}

std::string json_report(const Result& result, const std::vector<NicSettings>& nics) {
  return document(result, {{"nics", to_json(nics)}});
}

std::string json_report(const Result& result, const Audit& audit) {
  Json own = to_json(audit);
  for (const char* key : {"refusal", "findings", "lacks_evidence"}) own.erase(key);
  return document(result, {{"audit", own}});
}

std::string json_plugin_list(const Result& result, const std::vector<config::Plugin>& plugins) {
  Json list = Json::array();
  for (const config::Plugin& plugin : plugins) list.push_back(declaration(plugin));
  return document(result, {{"plugins", list}});
}

std::string json_plugin(const Result& result, const config::Plugin& plugin) {
  return document(result, {{"plugin", declaration(plugin)}});
}

std::string text_plugin(const config::Plugin& plugin) {
  std::string text;
  outline(declaration(plugin), "", text);
  return text;
}

}  // namespace fabricgate::report
