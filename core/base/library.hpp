#pragma once

#include <string>

namespace fabricgate {

// A system library, loaded at run time so that the agent measures the user's own copy and starts without it.
// It is never unloaded: these libraries leave threads and exit handlers behind.
class Library {
 public:
  // Throws Error "library.missing".
  explicit Library(std::string soname);

  // Null if the library lacks it.
  void* find(const char* symbol) const;

  // Throws Error "library.missing".
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(require(symbol));
  }

 private:
  void* require(const char* symbol) const;

  std::string soname_;
  void* handle_;
};

}  // namespace fabricgate
