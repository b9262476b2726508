// Collects chosen tables from a JSON object as it is parsed. A parsed document takes ten times the size of its text.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace switch_audit {

// The fields of one entry. Numbers and booleans become text, null becomes "", and lists are joined with commas. A field
// that holds an object has no value, and the object's own values are the fields "outer/inner".
using Fields = std::map<std::string, std::optional<std::string>, std::less<>>;

// Fields in one string, which takes no more memory than their JSON did.
class PackedFields {
 public:
  void add(std::string_view name, std::optional<std::string_view> value);
  std::size_t size() const { return text_.size(); }
  Fields unpack() const;

 private:
  std::string text_;
};

// An object or a list whose members should be objects.
struct JsonTable {
  enum class Shape { object, list, null, scalar };
  Shape shape = Shape::object;
  std::map<std::string, PackedFields, std::less<>> entries;  // by key; the keys of a list sort in its order
  bool has_odd_entry = false;                                // a member is neither an object nor null
};

struct JsonTables {
  std::map<std::string, JsonTable, std::less<>> tables;
  std::size_t keys = 0;  // all the keys of the top-level object
  std::string schema;
  std::string syntax_error;  // as in "is cut short at line 2, column 5"; if set, the rest is incomplete
};

// `text` must start with an object. Throws OverLimit.
JsonTables read_json_tables(std::string_view text, const std::function<bool(std::string_view)>& is_wanted);

}  // namespace switch_audit
