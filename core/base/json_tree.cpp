#include "base/json_tree.hpp"

#include <map>
#include <vector>

namespace fabricgate::inline base {
namespace {

// The library copies and prints a tree by recursion, so deep nesting would overflow the stack.
constexpr std::size_t deepest_json = 64;
// Indented JSON spends more than this on each, so an ordinary file reaches the limit on its size first.
constexpr std::uint64_t bytes_per_value = 16;
constexpr std::uint64_t bytes_per_object = 64;
constexpr std::uint64_t bytes_per_list_item = 256;

// The library's own builders are quadratic. Both search an object's keys for each new key. The one that can limit the
// depth also searches a list for each object in it.
class JsonBuilder : public Json::json_sax_t {
 public:
  JsonBuilder(const std::string& source, std::uint64_t most_bytes)
      : source_(source),
        values_(source, {most_bytes / bytes_per_value, "JSON values"}),
        objects_(source, {most_bytes / bytes_per_object, "JSON objects"}),
        list_items_{most_bytes / bytes_per_list_item, "items in one JSON list or object"} {}

  Json take() { return std::move(open_.front().values.front()); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& text) override { return add(text); }
  bool binary(binary_t& /*bytes*/) override { return false; }

  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_array() override { return add(std::move(close().values)); }

  bool start_object(std::size_t /*size*/) override {
    objects_.spend(1);
    return open();
  }
  bool key(string_t& name) override {
    open_.back().keys.push_back(name);
    return true;
  }
  // As in the library, a repeated key keeps its first place and its last value.
  bool end_object() override {
    Container closed = close();
    Json::object_t object;
    object.reserve(closed.keys.size());
    std::map<std::string_view, Json*> places;
    for (std::size_t index = 0; index < closed.keys.size(); ++index) {
      Json*& place = places[closed.keys[index]];
      if (place == nullptr) place = &object.emplace_back(closed.keys[index], nullptr).second;
      *place = std::move(closed.values[index]);
    }
    return add(std::move(object));
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/, const Json::exception& /*error*/) override {
    throw DecodeError("not valid JSON: it is malformed at byte " + std::to_string(byte));
  }

 private:
  struct Container {
    std::vector<std::string> keys;  // empty in a list
    Json::array_t values;
  };

  bool open() {
    if (open_.size() > deepest_json)
      throw DecodeError("nested too deeply: the limit is " + std::to_string(deepest_json) + " levels");
    open_.emplace_back();
    return true;
  }

  Container close() {
    Container closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }

  bool add(Json value) {
    values_.spend(1);
    Json::array_t& values = open_.back().values;
    list_items_.check(source_, values.size() + 1);
    values.push_back(std::move(value));
    return true;
  }

  std::string_view source_;
  Budget values_;
  Budget objects_;
  Limit list_items_;
  std::vector<Container> open_{1};  // the first holds the whole document
};

}  // namespace

Json parse_json(std::string_view text, const std::string& source, const Limit& size) {
  size.check(source, text.size());
  JsonBuilder builder(source, size.value());
  Json::sax_parse(text, &builder);
  return builder.take();
}

}  // namespace fabricgate::inline base
