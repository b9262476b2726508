#include "model/stored/document.hpp"

#include <filesystem>

#include "model/stored/versioned.hpp"

namespace fabricgate::inline model {
namespace {

Json declaration_json(const PluginDeclaration& plugin) {
  Json json = to_json(plugin.description);
  json.update(to_json(plugin));
  return json;
}

Json audit_json(const Audit& audit) {
  Json json = to_json(audit);
  // Drop the keys that the document's result already holds.
  for (const char* key : {"refusal", "findings", "lacks_evidence"}) json.erase(key);
  return json;
}

// With the keys of a Kubernetes List, the document itself can be given to `kubectl apply`.
Json workload_json(const RenderedWorkload& workload) {
  if (workload.script) return {{"name", workload.name}, {"script", *workload.script}};
  return {{"name", workload.name}, {"apiVersion", "v1"}, {"kind", "List"}, {"items", Json::parse(workload.objects)}};
}

Json document_json(const Document& document) {
  Json json = to_json(document.result);
  if (document.acceptance) json["acceptance"] = to_json(*document.acceptance);
  if (document.localization) json["localization"] = to_json(*document.localization);
  if (document.hang) json["hang"] = to_json(*document.hang);
  if (document.sweep) json["sweep"] = to_json(*document.sweep);
  if (document.audit) json["audit"] = audit_json(*document.audit);
  if (document.inventory) json.update(to_json(*document.inventory));
  if (document.readiness) json.update(to_json(*document.readiness));
  if (document.link_health) json["link_health"] = to_json(*document.link_health);
  if (document.topology) json.update(to_json(*document.topology));
  if (document.baseline) json.update(to_json(*document.baseline));
  if (document.plugin_reports) json["plugins"] = to_json(*document.plugin_reports);
  if (document.plugin_list) {
    for (const char* key : {"plugins", "auditors", "gpu_plugins"}) json[key] = Json::array();
    for (const PluginDeclaration& plugin : *document.plugin_list)
      json[plugin.list_key()].push_back(declaration_json(plugin));
  }
  if (document.plugin) json["plugin"] = declaration_json(*document.plugin);
  if (document.explanations) json.update(to_json(*document.explanations));
  if (document.workload) json.update(workload_json(*document.workload));
  return json;
}

bool has_key(const Json& json, const char* key) {
  return json.contains(key) && !json[key].is_null();
}

// Leaves `value` unchanged if the key is absent.
template <class Value>
void read_key(const Json& json, const char* key, Value& value) {
  if (has_key(json, key)) read_json(json[key], value, std::string(".") + key);
}

void require(bool holds, const char* damage) {
  if (!holds) throw DecodeError(damage);
}

Result read_result_json(const Json& json) {
  require(has_key(json, "verdict"), "it has no `verdict`");
  Result result{.decided = true};
  read_json(json, result);
  for (const CheckResult& check : result.checks) {
    require(!check.busbw_gbs || check.bytes, "a check has a busbw and no size");
    require(!check.transport.counter_proof || !check.nodes.empty(), "a check has counters and no nodes");
    require(check.verdict <= result.verdict, "its `verdict` is better than that of a check");
  }
  return result;
}

PluginDeclaration read_declaration(const Json& json) {
  PluginDeclaration plugin;
  read_json(json, plugin.description);
  read_json(json, plugin);
  return plugin;
}

// Three commands use the key `plugins`, each for a different kind of list.
void read_plugins(const Json& json, Document& document) {
  const Json& plugins = json["plugins"];
  require(plugins.is_array(), "`plugins` must be a list");
  if (json.contains("selected")) {
    read_json(json, document.inventory.emplace());
  } else if (!plugins.empty() && plugins.front().contains("tests")) {
    read_key(json, "plugins", document.plugin_reports);
  } else {
    const auto append = std::back_inserter(document.plugin_list.emplace());
    for (const std::string key : {"plugins", "auditors", "gpu_plugins"}) {
      const Json list = json.value(key, Json::array());
      require(list.is_array(), ("`" + key + "` must be a list").c_str());
      std::ranges::transform(list, append, read_declaration);
    }
  }
}

TopologySummary read_topology_json(const Json& json) {
  TopologySummary topology;
  read_json(json, topology);
  const auto is_named = [](const topo::Device& device) { return !device.address.empty() || !device.names.empty(); };
  require(std::ranges::all_of(topology.gpus, is_named) && std::ranges::all_of(topology.nics, is_named),
          "a device has no address and no name");
  // `topo` lists every pair. Without this check, a short file could ask for a huge table.
  require(topology.gpus.size() * topology.nics.size() <= std::max<std::size_t>(topology.pairs.size(), 4096),
          "`pairs` lacks most pairs of its GPUs and NICs");
  return topology;
}

CapturedBaseline read_baseline_json(const Json& json) {
  CapturedBaseline captured;
  read_json(json, captured);
  for (const BaselineCheck& check : captured.baseline.checks)
    require(!check.sizes.empty(), "its baseline has no sizes");
  return captured;
}

RenderedWorkload read_workload(const Json& json) {
  RenderedWorkload workload;
  read_key(json, "name", workload.name);
  read_key(json, "script", workload.script);
  if (!workload.script) workload.objects = dump(json["items"]);
  return workload;
}

// People sign the page that is made from this, so it must not say "accepted" beside evidence that says otherwise.
void require_consistent_acceptance(const Document& document) {
  const Acceptance& acceptance = *document.acceptance;
  require(document.localization.has_value(), "it has an `acceptance` and no `localization`");
  const bool accepted = acceptance.decision == Decision::accepted;
  require(accepted == (document.result.verdict == Verdict::pass), "its `verdict` contradicts its `decision`");
  const auto passed = [](const StageResult& stage) { return stage.verdict == Verdict::pass; };
  require(!accepted || std::ranges::all_of(acceptance.stages, passed), "it is accepted, but a stage did not pass");
  require(!accepted || (acceptance.complete && !acceptance.dry_run), "it is accepted, but it did not run to its end");
  require(!accepted || document.localization->faulty.empty(), "it is accepted, but it has a faulty node");
  for (const NodeDecision& node : acceptance.nodes)
    require(node.decision <= acceptance.decision, "its `decision` is better than that of a node");
}

Document read_document_json(const Json& json) {
  Document document{.result = read_result_json(json)};
  read_key(json, "localization", document.localization);
  read_key(json, "hang", document.hang);
  read_key(json, "sweep", document.sweep);
  read_key(json, "audit", document.audit);
  read_key(json, "link_health", document.link_health);
  if (has_key(json, "plugins")) read_plugins(json, document);
  if (has_key(json, "plugin")) document.plugin = read_declaration(json["plugin"]);
  // Both `topo` and `doctor` use the key `nics`.
  if (has_key(json, "pairs")) document.topology = read_topology_json(json);
  if (has_key(json, "nics") && !document.topology) read_json(json, document.readiness.emplace());
  if (has_key(json, "baseline")) document.baseline = read_baseline_json(json);
  if (has_key(json, "entries")) read_json(json, document.explanations.emplace());
  if (has_key(json, "script") || has_key(json, "items")) document.workload = read_workload(json);
  read_key(json, "acceptance", document.acceptance);
  if (document.acceptance) require_consistent_acceptance(document);
  return document;
}

Document parse_within(const std::string& text, const std::string& source, const Limit& size) {
  Document document;
  parse_stored(text, source, "result", document.result.schema, size, [&](const Json& json) {
    document = read_document_json(json);
    document.json = dump(json, 2) + "\n";
  });
  return document;
}

}  // namespace

std::string document_text(const Document& document) {
  return dump(document_json(document), 2) + "\n";
}

std::string document_line(const Document& document) {
  return dump(document_json(document)) + "\n";
}

Document parse_document(const std::string& text, const std::string& source) {
  return parse_within(text, source, {UINT64_MAX});
}

std::string result_file(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_directory(path, error) ? path + "/result.json" : path;
}

Document read_saved_result(const std::string& path) {
  const std::string file = result_file(path);
  return parse_within(read_stored_text(file), file == "-" ? "standard input" : file, largest_stored);
}

std::string declaration_text(const PluginDeclaration& plugin) {
  return dump(declaration_json(plugin));
}

}  // namespace fabricgate::inline model
