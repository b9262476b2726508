#include "model/nccl_algo.hpp"

#include "fabricgate/text.hpp"

namespace fabricgate::inline model {

std::string algorithms_for(Collective collective, const std::string& setting) {
  std::string list;
  for (const std::string& entry : split(setting, ";")) {
    const std::size_t colon = entry.find(':');
    if (colon == std::string::npos) {
      list = entry;
    } else if (find_collective(entry.substr(0, colon)) == collective) {
      list = entry.substr(colon + 1);
    }
  }
  return std::string(trim(list));
}

bool allows_algorithm(const std::string& list, std::string_view algorithm) {
  return list.empty() || list.starts_with('^') != has(split(lower(list), "^, "), lower(algorithm));
}

}  // namespace fabricgate::inline model
