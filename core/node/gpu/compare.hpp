// Redefines the macros of declare.hpp as static_asserts that declare nothing. Include it after the vendor's header and
// before our declarations, so that every name in those refers to the vendor's declaration.
#pragma once

#include <type_traits>

#define FABRICGATE_CHECKING_HEADERS
#define FABRICGATE_SAME(name, ...) static_assert(__VA_ARGS__, #name " differs from the vendor's header")

namespace fabricgate::node {

// Accepts a function of exactly this type, even if a template overloads its name.
template <class Signature>
constexpr bool has_signature(Signature*) {
  return true;
}
template <class Signature>
constexpr bool has_signature(...) {
  return false;
}

}  // namespace fabricgate::node

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define FABRICGATE_ALIAS(name, Type) FABRICGATE_SAME(name, std::is_same_v<name, Type>)
#define FABRICGATE_ENUM(name) FABRICGATE_SAME(name, std::is_enum_v<name> && sizeof(name) == sizeof(unsigned))
#define FABRICGATE_HANDLE(name) FABRICGATE_SAME(name, std::is_pointer_v<name>)
#define FABRICGATE_BYTES(name, size) \
  FABRICGATE_SAME(name, sizeof(name) == size && std::is_same_v<decltype(name::internal), char[size]>)
#define FABRICGATE_CONSTANT(Type, name, value) \
  FABRICGATE_SAME(name, std::is_same_v<decltype(name), Type>&& name == value)
#define FABRICGATE_CALL(name, Signature) FABRICGATE_SAME(name, has_signature<Signature>(name))
// NOLINTEND(bugprone-macro-parentheses)
