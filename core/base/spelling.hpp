#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fabricgate::inline base {

// How many letters must be added, dropped or changed to turn one word into the other, ignoring case.
std::size_t edit_distance(std::string_view from, std::string_view to);

// "did you mean X?" if one of the known words is close, or else "the known ones are X, Y".
std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace fabricgate::inline base
