#include "base/fallback.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "base/install.hpp"

namespace fabricgate::inline base {
namespace {

// Whether the system has no such library. A library that is installed but fails to load counts as present, so that the
// user sees the load error.
bool system_lacks(const std::string& soname) {
  if (dlopen(soname.c_str(), RTLD_NOW) != nullptr) return false;
  const char* reason = dlerror();
  return reason != nullptr &&
         std::string_view(reason).starts_with(soname + ": cannot open shared object file: No such");
}

}  // namespace

std::string system_or_bundled(const std::string& soname) {
  // Only an installed agent may use the bundled libraries. For an agent that was copied to a node, the folder would be
  // under /tmp, where anyone could plant a library.
  if (own_program() != installed("bin/fabricgate-agent")) return soname;
  const std::filesystem::path folder = installed("lib/fabricgate/fallback");
  if (std::error_code error; !exists(folder / soname, error) || !system_lacks(soname)) return soname;
  // Load the system's copy of each dependency first, if there is one: libibverbs must match the node's drivers.
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    dlopen(entry.path().filename().c_str(), RTLD_NOW);
  }
  return folder / soname;
}

}  // namespace fabricgate::inline base
