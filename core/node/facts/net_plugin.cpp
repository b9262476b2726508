#include "node/facts/net_plugin.hpp"

#include "base/error.hpp"
#include "base/library.hpp"

namespace fabricgate::node {

std::vector<std::string> ask_net_plugin() try {
  constexpr int newest_version = 32;  // well beyond any that NCCL has
  const Library library("libnccl-net.so");
  for (int version = newest_version; version > 0; --version) {
    // Every version of the plugin's table starts with its name.
    const auto* name =
        static_cast<const char* const*>(library.find(("ncclNetPlugin_v" + std::to_string(version)).c_str()));
    if (name != nullptr && *name != nullptr) return {*name};
  }
  return {};
} catch (const Error&) {
  return {};
}

}  // namespace fabricgate::node
