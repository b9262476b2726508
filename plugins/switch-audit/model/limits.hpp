// The limits on what one audit reads. A few bytes, such as a range of ports, can stand for much memory or work, so the
// size of the files is not limit enough.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

namespace switch_audit {

// The message follows the file's path, as in "has a line longer than the limit of 65536 bytes".
struct OverLimit : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr std::size_t longest_name = 128;
inline constexpr std::size_t longest_line = 64U << 10U;

// Throws OverLimit if `amount` is above `limit`. The message reads "has <what> than the limit of <limit><unit>".
void check_limit(std::size_t amount, std::size_t limit, std::string_view what, std::string_view unit = {});
// Both throw OverLimit if the name is too long for the model to keep.
void check_name(std::string_view name);
std::string kept_name(std::string_view name);

enum class Item { configuration, port, cable, nic, neighbor, address, definition, assignment, port_command };

// Counts the items of all the files together.
class Budget {
 public:
  // Throws OverLimit.
  void spend(Item item, std::size_t count = 1);

  // The map's entry for `name`. A new entry counts as one `item`.
  template <class Map>
  typename Map::mapped_type& entry(Item item, Map& map, const std::string& name) {
    const auto [place, added] = map.try_emplace(kept_name(name));
    if (added) spend(item);
    return place->second;
  }

 private:
  std::array<std::size_t, static_cast<std::size_t>(Item::port_command) + 1> spent_{};
};

}  // namespace switch_audit
