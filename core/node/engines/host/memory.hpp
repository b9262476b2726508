#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace fabricgate::node::host {

// The bytes that can be allocated without swapping or exceeding a cgroup limit. `root` is the folder with proc/ and
// sys/.
std::uint64_t available_memory(const std::string& root = "");

// An array of floats in its own mapping, with huge pages if the kernel allows. Throws Error "host.no-memory".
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
