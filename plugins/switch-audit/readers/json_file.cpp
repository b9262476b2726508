// Reads JSON files: SONiC's config_db.json and `doctor`'s result. Any other JSON is left to the other readers.
#include <nlohmann/json.hpp>

#include "config_db.hpp"
#include "fabricgate/text.hpp"

namespace switch_audit {
namespace {

using namespace fabricgate;
using Json = nlohmann::json;

constexpr std::string_view schema_prefix = "fabricgate.result/";

std::string position(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t line_start = before.rfind('\n') + 1;  // 0 on the first line
  return "line " + std::to_string(std::ranges::count(before, '\n') + 1) + ", column " +
         std::to_string(before.size() - line_start + 1);
}

// Whether a file that fails to parse is a damaged input, and not something else, such as a log of JSON lines.
bool looks_like_ours(const Input& input) {
  return matches("*config*db*", input.path.substr(input.path.rfind('/') + 1)) || contains(input.text, schema_prefix) ||
         (matches("*.json", input.path) && !contains(input.text, "}\n{")) ||
         std::ranges::any_of(config_db_tables(), [&](std::string_view name) {
           return contains(input.text, '"' + std::string(name) + '"');
         });
}

// The library's error messages quote the file, which may hold passwords, so only their offset is used.
std::optional<Json> parse_json(const Input& input) {
  std::string reason;
  try {
    return Json::parse(input.text);
  } catch (const Json::parse_error& error) {
    reason = (error.byte > input.text.size() ? "is cut short at " : "is not valid JSON at ") +
             position(input.text, std::max<std::size_t>(error.byte, 1) - 1);
  } catch (const Json::exception&) {
    reason = "has a number too large for JSON";
  }
  if (looks_like_ours(input)) throw DamagedInput(reason);
  return std::nullopt;
}

std::optional<std::string> scalar_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null()) return "";
  if (value.is_structured()) return std::nullopt;
  std::string text = value.dump();
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

std::optional<std::string> field_text(const Json& value) {
  if (!value.is_array()) return scalar_text(value);
  std::string joined;
  for (const Json& item : value) {
    const auto text = scalar_text(item);
    if (!text) return std::nullopt;
    joined += (joined.empty() ? "" : ",") + *text;
  }
  return joined;
}

std::vector<DbEntry> entries_of(const std::string& name, const Json& table) {
  if (!table.is_object()) throw DamagedInput("has a table " + name + " that is not an object");
  std::vector<DbEntry> entries;
  entries.reserve(table.size());
  for (const auto& [key, fields] : table.get_ref<const Json::object_t&>()) {
    DbEntry& entry = entries.emplace_back(DbEntry{.key = key});
    if (fields.is_null()) continue;
    if (!fields.is_object()) throw DamagedInput("has an entry in " + name + " that is not an object");
    for (const auto& [field, value] : fields.get_ref<const Json::object_t&>())
      entry.fields.emplace_hint(entry.fields.end(), field, field_text(value));
  }
  return entries;
}

std::string text_at(const Json& object, const std::string& key) {
  const auto found = object.find(key);
  return found == object.end() ? "" : scalar_text(*found).value_or("");
}

NicSettings read_nic(const Json& entry) {
  NicSettings nic{.node = text_at(entry, "node"),
                  .device = text_at(entry, "device"),
                  .interface = text_at(entry, "interface"),
                  .address = text_at(entry, "address")};
  const auto settings = entry.find("settings");
  if (nic.device.empty() || (settings != entry.end() && !settings->is_object()))
    throw DamagedInput("has an entry in \"nics\" that lacks its device or its settings");
  if (settings == entry.end()) return nic;
  for (const auto& [name, value] : settings->get_ref<const Json::object_t&>()) {
    if (const auto text = scalar_text(value); text && !value.is_null()) nic.settings[name] = *text;
  }
  return nic;
}

ReadResult read_result(const Json& result, std::string_view schema, Fabric& fabric) {
  const auto version = to_number<unsigned>(schema.substr(schema_prefix.size()));
  if (!version) throw DamagedInput("has a `schema` field with no version number");
  if (*version != 1)
    throw DamagedInput("has the schema " + std::string(schema) + ", and this version reads only fabricgate.result/1");
  const auto nics = result.find("nics");
  if (nics == result.end() || nics->empty()) return {};
  if (!nics->is_array()) throw DamagedInput("has a \"nics\" field that is not a list");
  for (const Json& entry : *nics) fabric.nics.push_back(read_nic(entry));
  return {.kind = "doctor"};
}

}  // namespace

std::optional<ReadResult> read_json_file(const Input& input, Fabric& fabric) {
  if (!trim(input.text).starts_with('{')) return std::nullopt;
  const auto root = parse_json(input);
  if (!root) return std::nullopt;
  if (const std::string schema = text_at(*root, "schema"); schema.starts_with(schema_prefix))
    return read_result(*root, schema, fabric);

  DbTables tables;
  for (const auto& [name, table] : root->get_ref<const Json::object_t&>()) {
    if (has(config_db_tables(), name)) tables[name] = entries_of(name, table);
  }
  ReadResult reading{.passed_over = root->size() - tables.size()};
  ConfigPart part = read_config_db(tables, input.path);
  if (part.config.tables.empty() && part.cables.empty() && !part.config.asn) return reading;
  add_part(input.path, std::move(part), fabric);
  reading.kind = "config_db";
  return reading;
}

}  // namespace switch_audit
