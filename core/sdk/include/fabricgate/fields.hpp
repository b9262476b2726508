#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>

// Lists the members of a struct that cross a boundary as JSON (see json.hpp), so that headers need no JSON library.
// A trailing underscore is dropped from the key.
#define FABRICGATE_FIELDS(...)                                  \
  static constexpr std::string_view field_names = #__VA_ARGS__; \
  auto fields() {                                               \
    return std::tie(__VA_ARGS__);                               \
  }                                                             \
  auto fields() const {                                         \
    return std::tie(__VA_ARGS__);                               \
  }

namespace fabricgate {

// An enum is spelt by the array that its own `spellings` overload returns.
template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return spellings(value)[static_cast<std::size_t>(value)];
}

}  // namespace fabricgate
