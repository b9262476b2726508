#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>

// Lists the members of a struct that cross a boundary as JSON (see json.hpp), so that headers need no JSON library.
// A trailing underscore is dropped from the key.
// `fields` is a template so that only the files that call it pay for compiling its tuple.
#define FABRICGATE_FIELDS(...)                                  \
  static constexpr std::string_view field_names = #__VA_ARGS__; \
  template <class Tie = ::fabricgate::detail::Tie>              \
  auto fields() {                                               \
    return Tie()(__VA_ARGS__);                                  \
  }                                                             \
  template <class Tie = ::fabricgate::detail::Tie>              \
  auto fields() const {                                         \
    return Tie()(__VA_ARGS__);                                  \
  }

namespace fabricgate::detail {

struct Tie {
  template <class... Members>
  auto operator()(Members&... members) const {
    return std::tie(members...);
  }
};

}  // namespace fabricgate::detail

namespace fabricgate {

// The name of an enum value. Each enum lists its names in an overload of `spellings`.
template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return spellings(value)[static_cast<std::size_t>(value)];
}

// A newer release may add words to an enum of the ABI. So each such enum has an overload of `if_unknown`, which gives
// the value that is safe to assume, or SkipEntry if there is none. The list entry with the word is then left out.
struct SkipEntry {};

}  // namespace fabricgate
