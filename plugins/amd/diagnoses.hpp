#pragma once

#include "fabricgate/description.hpp"

namespace fabricgate::amd {

std::vector<Diagnosis> diagnoses();
// See GpuSupport::remedies.
std::map<std::string, std::string> remedies();

}  // namespace fabricgate::amd
