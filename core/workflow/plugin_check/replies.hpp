#pragma once

#include <string>
#include <vector>

namespace fabricgate::workflow::conformance {

// Like unknown_fields, for every call except describe and samples. Empty if the reply cannot be decoded.
std::vector<std::string> unknown_fields_of_call(const std::string& call, const std::string& reply);

}  // namespace fabricgate::workflow::conformance
