#pragma once

#include <string>
#include <vector>

namespace fabricgate::workflow::conformance {

// As unknown_fields, for any call but describe and samples. None if the reply cannot be read at all.
std::vector<std::string> unknown_fields_of_call(const std::string& call, const std::string& reply);

}  // namespace fabricgate::workflow::conformance
