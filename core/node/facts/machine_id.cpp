#include "node/facts/machine_id.hpp"

#include <filesystem>

#include "base/tree.hpp"

namespace fabricgate::node {

// /etc/machine-id and the host name are of no use here, because machines that were cloned from one image share them.
std::string machine_id() {
  const std::string boot = (TreePath::top("") / "proc/sys/kernel/random/boot_id").text();
  std::error_code error;
  const std::string network = std::filesystem::read_symlink("/proc/self/ns/net", error);
  return boot.empty() || error ? "" : boot + " " + network;
}

}  // namespace fabricgate::node
