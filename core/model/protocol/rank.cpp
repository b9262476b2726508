#include "model/protocol/rank.hpp"

#include <algorithm>

namespace fabricgate::inline model {

std::vector<std::uint64_t> sweep_sizes(const Sweep& sweep, std::uint64_t limit) {
  const std::uint64_t last = std::min(sweep.max_bytes, limit);
  const auto factor = static_cast<std::uint64_t>(std::max(sweep.factor, 2));
  std::vector<std::uint64_t> sizes;
  for (std::uint64_t size = sweep.min_bytes; size != 0 && size <= last; size *= factor) {
    sizes.push_back(size);
    if (size > last / factor) break;
  }
  return sizes;
}

}  // namespace fabricgate::inline model
