// Reads JSON files: SONiC's config_db.json and `doctor`'s result. Any other JSON is left to the other readers.
#include "config_db.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;

constexpr std::string_view schema_prefix = "fabricgate.result/";

// Whether a file that fails to parse is a damaged input, and not something else, such as a log of JSON lines.
bool looks_like_ours(const Input& input) {
  return matches("*config*db*", input.path.substr(input.path.rfind('/') + 1)) || contains(input.text, schema_prefix) ||
         (matches("*.json", input.path) && !contains(input.text, "}\n{")) ||
         std::ranges::any_of(config_db_tables(), [&](std::string_view name) {
           return contains(input.text, '"' + std::string(name) + '"');
         });
}

NicSettings read_nic(const Fields& fields, Budget& budget) {
  constexpr std::string_view setting_prefix = "settings/";
  const auto text = [&](std::string_view name) {
    const auto found = fields.find(name);
    return found == fields.end() ? "" : kept_name(found->second.value_or(""));
  };
  NicSettings nic{
      .node = text("node"), .device = text("device"), .interface = text("interface"), .address = text("address")};
  const auto settings = fields.find("settings");
  if (nic.device.empty() || (settings != fields.end() && settings->second))
    throw DamagedInput("has an entry in \"nics\" that lacks its device or its settings");
  for (const auto& [name, value] : fields) {
    if (!name.starts_with(setting_prefix) || !value) continue;
    budget.entry(Item::assignment, nic.settings, name.substr(setting_prefix.size())) = kept_name(*value);
  }
  return nic;
}

ReadResult read_result(const JsonTables& result, Fabric& fabric) {
  const auto version = to_number<unsigned>(std::string_view(result.schema).substr(schema_prefix.size()));
  if (!version) throw DamagedInput("has a `schema` field with no version number");
  if (*version != 1) {
    throw DamagedInput("has the schema " + std::string(schema_prefix) + std::to_string(*version) +
                       ", and this version reads only fabricgate.result/1");
  }
  const auto found = result.tables.find("nics");
  if (found == result.tables.end()) return {};
  const JsonTable& nics = found->second;
  if (nics.entries.empty() && nics.shape != JsonTable::Shape::scalar) return {};
  if (nics.shape != JsonTable::Shape::list) throw DamagedInput("has a \"nics\" field that is not a list");
  fabric.budget.spend(Item::nic, nics.entries.size());
  for (const auto& [key, fields] : nics.entries) fabric.nics.push_back(read_nic(fields.unpack(), fabric.budget));
  return {.kind = "doctor"};
}

}  // namespace

std::optional<ReadResult> read_json_file(const Input& input, Fabric& fabric) {
  if (!trim(input.text).starts_with('{')) return std::nullopt;
  JsonTables json = read_json_tables(
      input.text, [](std::string_view name) { return name == "nics" || has(config_db_tables(), name); });
  if (!json.syntax_error.empty()) {
    if (looks_like_ours(input)) throw DamagedInput(json.syntax_error);
    return std::nullopt;
  }
  if (json.schema.starts_with(schema_prefix)) return read_result(json, fabric);

  json.tables.erase("nics");
  ReadResult reading{.passed_over = json.keys - json.tables.size()};
  ConfigPart part = read_config_db(json.tables, input.path, fabric.budget);
  if (part.config.tables.empty() && part.cables.empty() && !part.config.asn) return reading;
  fabric.budget.spend(Item::configuration);
  add_part(input.path, std::move(part), fabric);
  reading.kind = "config_db";
  return reading;
}

}  // namespace switch_audit
