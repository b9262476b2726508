#include "node/facts/net_plugin.hpp"

#include "base/error.hpp"
#include "base/library.hpp"

namespace fabricgate::node {

std::vector<std::string> query_net_plugin(const std::string& file) try {
  constexpr int newest_version = 32;  // well above any plugin API version that NCCL has so far
  const Library library(file);
  for (int version = newest_version; version > 0; --version) {
    // In every version of the plugin API, the struct's first field is the plugin's name.
    const auto* name =
        static_cast<const char* const*>(library.find(("ncclNetPlugin_v" + std::to_string(version)).c_str()));
    if (name != nullptr && *name != nullptr) return {*name};
  }
  return {};
} catch (const Error&) {
  return {};
}

}  // namespace fabricgate::node
