// Turns structs that list their FABRICGATE_FIELDS into JSON and back. It is slow to compile: include it sparingly.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include <nlohmann/json.hpp>

#include "fabricgate/fields.hpp"

namespace fabricgate {

using Json = nlohmann::ordered_json;

struct DecodeError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

struct UnknownWord : DecodeError {
  using DecodeError::DecodeError;
};

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

inline std::string next_key(std::string_view& names) {
  std::string_view key = names.substr(0, names.find(','));
  names.remove_prefix(std::min(names.size(), key.size() + 1));
  while (key.starts_with(' ')) key.remove_prefix(1);
  if (key.ends_with('_')) key.remove_suffix(1);
  return std::string(key);
}

inline void expect(bool holds, const std::string& path, const char* what) {
  if (!holds) throw DecodeError((path.empty() ? "the document" : "`" + path.substr(1) + "`") + " must be " + what);
}

template <class Enum>
Enum read_word(const Json& json, const std::string& path) {
  const auto names = spellings(Enum());
  const auto found = std::find(names.begin(), names.end(), json.is_string() ? json.get<std::string>() : "");
  if constexpr (requires { if_unknown(Enum()); }) {
    if (found == names.end() && json.is_string()) {
      if constexpr (std::is_same_v<decltype(if_unknown(Enum())), SkipEntry>) {
        throw UnknownWord("`" + path + "` has an unknown word");
      } else {
        return if_unknown(Enum());
      }
    }
  }
  expect(found != names.end(), path, "one of its documented values");
  return static_cast<Enum>(found - names.begin());
}

}  // namespace detail

template <class T>
Json to_json(const T& value) {
  if constexpr (detail::is_a<T, std::optional>) {
    return value ? to_json(*value) : Json();
  } else if constexpr (detail::is_a<T, std::vector>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(to_json(item));
    return list;
  } else if constexpr (detail::is_a<T, std::map>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = to_json(item);
    return object;
  } else if constexpr (std::is_enum_v<T>) {
    return std::string(name_of(value));
  } else if constexpr (requires { T::field_names; }) {
    Json object = Json::object();
    std::string_view names = T::field_names;
    const auto put = [&](Json field) { object[detail::next_key(names)] = std::move(field); };
    std::apply([&](const auto&... field) { (put(to_json(field)), ...); }, value.fields());
    return object;
  } else {
    return value;
  }
}

// An absent or null key leaves its member unchanged. Unknown keys are ignored, since newer releases add fields.
template <class T>
void read_json(const Json& json, T& value, const std::string& path = {}) {
  if constexpr (detail::is_a<T, std::optional>) {
    if (!json.is_null()) read_json(json, value.emplace(), path);
  } else if constexpr (detail::is_a<T, std::vector>) {
    detail::expect(json.is_array(), path, "a list");
    value.clear();
    for (const Json& item : json) {
      try {
        read_json(item, value.emplace_back(), path);
      } catch (const detail::UnknownWord&) {
        value.pop_back();
      }
    }
  } else if constexpr (detail::is_a<T, std::map>) {
    detail::expect(json.is_object(), path, "an object");
    for (auto item = json.begin(); item != json.end(); ++item) read_json(*item, value[item.key()], path);
  } else if constexpr (std::is_enum_v<T>) {
    value = detail::read_word<T>(json, path);
  } else if constexpr (requires { T::field_names; }) {
    detail::expect(json.is_object(), path, "an object");
    std::string_view names = T::field_names;
    const auto take = [&](auto& field) {
      const std::string key = detail::next_key(names);
      const auto found = json.find(key);
      if (found != json.end() && !found->is_null()) read_json(*found, field, path + "." + key);
    };
    std::apply([&](auto&... field) { (take(field), ...); }, value.fields());
  } else {
    if constexpr (std::is_same_v<T, bool>) {
      detail::expect(json.is_boolean(), path, "true or false");
    } else if constexpr (std::is_arithmetic_v<T>) {
      detail::expect(json.is_number(), path, "a number");
    } else {
      detail::expect(json.is_string(), path, "a string");
    }
    value = json.get<T>();
  }
}

// Logs may hold any bytes, so invalid UTF-8 is replaced instead of raising an error.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class T>
std::string encode(const T& value) {
  return dump(to_json(value));
}

template <class T>
T decode(std::string_view text) {
  T value{};
  try {
    read_json(Json::parse(text), value);
  } catch (const Json::exception& error) {
    throw DecodeError(std::string("malformed JSON: ") + error.what());
  }
  return value;
}

}  // namespace fabricgate

// FABRICGATE_PREBUILT_CODECS is defined only inside fabricgate's own build.
#ifdef FABRICGATE_PREBUILT_CODECS
#include "prebuilt_codecs.hpp"
#endif
