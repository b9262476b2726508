#include "base/fallback.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "base/install.hpp"

namespace fabricgate::inline base {
namespace {

// A library that is there but broken is not lacking: its error must be seen.
bool system_lacks(const std::string& soname) {
  if (dlopen(soname.c_str(), RTLD_NOW) != nullptr) return false;
  const char* reason = dlerror();
  return reason != nullptr &&
         std::string_view(reason).starts_with(soname + ": cannot open shared object file: No such");
}

}  // namespace

std::string system_or_carried(const std::string& soname) {
  // Above an agent that was copied to a node lies /tmp, where anyone could leave a library.
  if (own_program() != installed("bin/fabricgate-agent")) return soname;
  const std::filesystem::path folder = installed("lib/fabricgate/fallback");
  if (std::error_code error; !exists(folder / soname, error) || !system_lacks(soname)) return soname;
  // What it needs is taken from the system too where it can be: libibverbs must match the node's drivers.
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    dlopen(entry.path().filename().c_str(), RTLD_NOW);
  }
  return folder / soname;
}

}  // namespace fabricgate::inline base
