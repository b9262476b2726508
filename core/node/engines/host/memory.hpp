#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace fabricgate::node::host {

// The bytes that can be taken without swapping or passing a cgroup's limit. `root` holds proc/ and sys/.
std::uint64_t available_memory(const std::string& root = "");

// Floats in pages of their own, huge ones where the kernel allows. Throws Error "host.no-memory".
class Pages {
 public:
  explicit Pages(std::size_t count);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  std::span<float> floats() const { return floats_; }

 private:
  std::span<float> floats_;
};

}  // namespace fabricgate::node::host
