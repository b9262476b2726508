// Compares each of our declarations with NVIDIA's headers. In this file our macros expand to static_asserts and declare
// nothing, so every name refers to NVIDIA's declaration.
#include <cuda.h>
#include <nccl.h>

#include <type_traits>

#define FABRICGATE_CHECKING_HEADERS
#define FABRICGATE_SAME(name, ...) static_assert(__VA_ARGS__, #name " differs from NVIDIA's header")

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define FABRICGATE_ALIAS(name, Type) FABRICGATE_SAME(name, std::is_same_v<name, Type>)
#define FABRICGATE_ENUM(name) FABRICGATE_SAME(name, std::is_enum_v<name> && sizeof(name) == sizeof(unsigned))
#define FABRICGATE_HANDLE(name) FABRICGATE_SAME(name, std::is_pointer_v<name>)
#define FABRICGATE_BYTES(name, size) \
  FABRICGATE_SAME(name, sizeof(name) == size && std::is_same_v<decltype(name::internal), char[size]>)
#define FABRICGATE_CONSTANT(Type, name, value) \
  FABRICGATE_SAME(name, std::is_same_v<decltype(name), Type>&& name == value)
#define FABRICGATE_CALL(name, Signature) FABRICGATE_SAME(name, std::is_same_v<decltype(name), Signature>)
// NOLINTEND(bugprone-macro-parentheses)

// Older headers lack some of the constants. Skip the check for those, instead of failing the build.
#if CUDA_VERSION >= 11070 && NCCL_VERSION_CODE >= 21400
#include "node/nvidia/cuda.hpp"
#include "node/nvidia/nccl.hpp"
#endif
