#include "base/secrets.hpp"

#include <algorithm>
#include <array>

#include "fabricgate/text.hpp"

namespace fabricgate::inline base {

bool names_a_secret(std::string_view text) {
  return std::ranges::any_of(std::array{"*secret*", "*token*", "*passw*", "*credential*", "*_key*", "*apikey*",
                                        "*accesskey*", "*_pass=*", "*://*@*", "*_auth*", "*authorization*"},
                             [&](const char* pattern) { return matches(pattern, text); });
}

}  // namespace fabricgate::inline base
