// The macros with which we declare the names of a vendor's API. compare.hpp redefines each macro as a comparison with
// the vendor's own header, so every declaration is checked.
#pragma once

#ifndef FABRICGATE_CHECKING_HEADERS

#include "base/library.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define FABRICGATE_ALIAS(name, Type) using name = Type
#define FABRICGATE_ENUM(name) enum class name : unsigned {}
#define FABRICGATE_HANDLE(name) using name = struct name##_opaque*
#define FABRICGATE_BYTES(name, size) \
  struct name {                      \
    char internal[size];             \
  }
#define FABRICGATE_CONSTANT(Type, name, value) inline constexpr Type name = Type(value)
#define FABRICGATE_CALL(name, Signature) inline constexpr Symbol<Signature> name = {#name}
// NOLINTEND(bugprone-macro-parentheses)

#endif
