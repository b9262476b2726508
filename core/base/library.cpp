#include "base/library.hpp"

#include <dlfcn.h>

#include "base/error.hpp"

namespace fabricgate::inline base {

Library::Library(std::string soname) : soname_(std::move(soname)), handle_(dlopen(soname_.c_str(), RTLD_NOW)) {
  if (handle_ == nullptr) {
    throw Error("library.missing"_id, "cannot load " + soname_ + ": " + dlerror(),
                "Install " + soname_ + " on the node or in its image, or add its folder to LD_LIBRARY_PATH.");
  }
}

Library Library::first_of(const std::vector<std::string>& files, const char* symbol) {
  std::exception_ptr first_error;
  for (const std::string& file : files) {
    try {
      Library library(file);
      library.require(symbol);
      return library;
    } catch (const Error&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  if (!first_error) throw Error("library.missing"_id, std::string("no library is named that has ") + symbol);
  std::rethrow_exception(first_error);
}

void* Library::find(const char* symbol) const {
  return dlsym(handle_, symbol);
}

void* Library::require(const char* symbol) const {
  void* address = find(symbol);
  if (address == nullptr) {
    throw Error("library.missing"_id, soname_ + " has no " + symbol, "Install a newer " + soname_ + ".");
  }
  return address;
}

}  // namespace fabricgate::inline base
