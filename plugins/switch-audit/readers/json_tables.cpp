#include "json_tables.hpp"

#include <nlohmann/json.hpp>

#include "../model/limits.hpp"

namespace switch_audit {
namespace {

using Json = nlohmann::json;

constexpr std::size_t most_entries = 500'000;
constexpr std::size_t largest_entry = 64U << 10U;
constexpr std::size_t longest_token = 1U << 20U;

std::string position(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const std::size_t line_start = before.rfind('\n') + 1;  // 0 on the first line
  return "line " + std::to_string(std::ranges::count(before, '\n') + 1) + ", column " +
         std::to_string(before.size() - line_start + 1);
}

// The parser keeps several copies of all that it has read since the last string or number. This iterator limits that.
struct MeteredCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  std::string_view::const_iterator at;
  std::size_t* since_token = nullptr;

  char operator*() const { return *at; }
  bool operator==(const MeteredCursor& other) const { return at == other.at; }
  MeteredCursor& operator++() {
    if (++*since_token > longest_token)
      check_limit(*since_token, longest_token, "a JSON value, or a gap between two values, longer", " bytes");
    ++at;
    return *this;
  }
};

// Receives the parser's events. The method names are the library's.
class TableCollector {
 public:
  TableCollector(std::string_view text, const std::function<bool(std::string_view)>& is_wanted)
      : text_(text), is_wanted_(is_wanted) {}

  JsonTables collect() {
    Json::sax_parse(MeteredCursor{text_.begin(), &since_token_}, MeteredCursor{text_.end(), &since_token_}, this);
    return std::move(found_);
  }

  bool null() { return on_scalar(std::nullopt); }
  bool boolean(bool value) { return on_scalar(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return on_token(std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) { return on_token(std::to_string(value)); }
  bool number_float(double value, const std::string& /*text*/) {
    std::string text = table_ == nullptr ? "" : Json(value).dump();
    if (text.ends_with(".0")) text.resize(text.size() - 2);
    return on_token(text);
  }
  bool string(std::string& value) { return on_token(value); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(JsonTable::Shape::object); }
  bool start_array(std::size_t /*size*/) { return open(JsonTable::Shape::list); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    since_token_ = 0;
    if (depth_ == in_root) {
      ++found_.keys;
      is_schema_ = name == "schema";
      table_ = is_wanted_(name) ? &(found_.tables[name] = {}) : nullptr;
    } else if (table_ != nullptr && depth_ <= in_field) {
      keys_.at(depth_) = name;
    }
    return true;
  }

  // The library's messages quote the file, which may hold passwords, so only the offset is used.
  bool parse_error(std::size_t offset, const std::string& /*token*/, const Json::exception& /*error*/) {
    found_.syntax_error = (offset > text_.size() ? "is cut short at " : "is not valid JSON at ") +
                          position(text_, std::max<std::size_t>(offset, 1) - 1);
    return false;
  }

 private:
  enum Depth : std::size_t { in_root = 1, in_table, in_entry, in_field };

  bool on_token(std::string_view text) {
    since_token_ = 0;
    return on_scalar(text);
  }

  bool on_scalar(std::optional<std::string_view> value) {
    if (depth_ == in_root && is_schema_) found_.schema = value.value_or("");
    if (table_ == nullptr) return true;
    if (depth_ == in_root) {
      table_->shape = value ? JsonTable::Shape::scalar : JsonTable::Shape::null;
    } else if (depth_ == in_table) {
      table_->has_odd_entry = table_->has_odd_entry || value.has_value();
      begin_entry();
    } else if (depth_ == in_entry) {
      add_field(keys_[in_entry], value.value_or(""));
    } else if (depth_ == in_field && list_) {
      list_->append(list_->empty() ? "" : ",").append(value.value_or(""));
      check_entry_size(list_->size());
    } else if (depth_ == in_field && field_is_object_ && value) {
      add_field(keys_[in_entry] + "/" + keys_[in_field], value);
    }
    return true;
  }

  bool open(JsonTable::Shape shape) {
    const std::size_t outer = depth_++;
    if (table_ == nullptr) return true;
    const bool is_list = shape == JsonTable::Shape::list;
    if (outer == in_root) {
      table_->shape = shape;
    } else if (outer == in_table) {
      table_->has_odd_entry = table_->has_odd_entry || is_list;
      begin_entry();
    } else {
      list_ = outer == in_entry && is_list ? std::optional<std::string>("") : std::nullopt;
      if (outer == in_entry) field_is_object_ = !is_list;
    }
    return true;
  }

  bool close() {
    if (depth_-- == in_field && table_ != nullptr) add_field(keys_[in_entry], list_);
    return true;
  }

  void begin_entry() {
    check_limit(++entries_, most_entries, "more table entries");
    if (table_->shape == JsonTable::Shape::list) keys_[in_table] = std::to_string(10 * most_entries + entries_);
    entry_ = &(table_->entries[keys_[in_table]] = {});
    check_entry_size(0);
  }

  void add_field(std::string_view name, std::optional<std::string_view> value) {
    entry_->add(name, value);
    check_entry_size(0);
  }

  void check_entry_size(std::size_t pending) const {
    check_limit(keys_[in_table].size() + entry_->size() + pending, largest_entry, "a table entry larger", " bytes");
  }

  std::string_view text_;
  const std::function<bool(std::string_view)>& is_wanted_;
  JsonTables found_;
  JsonTable* table_ = nullptr;  // null while the parser is in a table that is not wanted
  PackedFields* entry_ = nullptr;
  std::array<std::string, in_field + 1> keys_;  // the last key at each depth
  std::optional<std::string> list_;             // the current field's items, while it is a list of plain values
  std::size_t depth_ = 0;
  std::size_t entries_ = 0;
  std::size_t since_token_ = 0;
  bool is_schema_ = false;
  bool field_is_object_ = false;
};

// Neither byte can occur in a JSON string, which is valid UTF-8.
constexpr char value_mark = '\xfe';
constexpr char field_end = '\xff';

}  // namespace

void PackedFields::add(std::string_view name, std::optional<std::string_view> value) {
  text_ += name;
  if (value) (text_ += value_mark) += *value;
  text_ += field_end;
}

Fields PackedFields::unpack() const {
  Fields fields;
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view field = rest.substr(0, rest.find(field_end));
    rest.remove_prefix(field.size() + 1);
    const std::size_t mark = field.find(value_mark);
    fields[std::string(field.substr(0, mark))] =
        mark == std::string_view::npos ? std::nullopt : std::optional<std::string>(field.substr(mark + 1));
  }
  return fields;
}

JsonTables read_json_tables(std::string_view text, const std::function<bool(std::string_view)>& is_wanted) {
  return TableCollector(text, is_wanted).collect();
}

}  // namespace switch_audit
