#pragma once

#include <string>
#include <vector>

namespace fabricgate::workflow::conformance {

// Like unknown_fields, for every call except describe and samples. Empty if the reply cannot be decoded.
std::vector<std::string> unknown_fields_of_call(const std::string& call, const std::string& reply);

// The finding ids under a reply's `findings` and `refusal` keys, at any depth.
std::vector<std::string> finding_ids_in(const std::string& reply);

}  // namespace fabricgate::workflow::conformance
