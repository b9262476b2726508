#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace fabricgate::inline base {

// A function's name in a library, with its type.
template <class Function>
struct Symbol {
  using Pointer = Function*;
  const char* name;
};

template <const auto& symbol>
using PointerTo = typename std::remove_cvref_t<decltype(symbol)>::Pointer;

// A system library, loaded at run time so that the agent measures the node's own copy, and can start where it is
// missing. The library is never unloaded, because such libraries leave threads and exit handlers behind.
class Library {
 public:
  // Throws Error "library.missing".
  explicit Library(std::string soname);
  // Loads the first of `files` in which `symbol` is found. If there is none, throws the first file's error.
  static Library first_of(const std::vector<std::string>& files, const char* symbol);

  // Null if the library has no such symbol.
  void* find(const char* symbol) const;
  template <class Function>
  Function* find(Symbol<Function> symbol) const {
    return reinterpret_cast<Function*>(find(symbol.name));
  }

  // `require` and `bind` throw Error "library.missing".
  template <class Function>
  Function* require(Symbol<Function> symbol) const {
    return reinterpret_cast<Function*>(require(symbol.name));
  }
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(require(symbol));
  }

 private:
  void* require(const char* symbol) const;

  std::string soname_;
  void* handle_;
};

}  // namespace fabricgate::inline base
