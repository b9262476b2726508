#pragma once

#include "fabricgate/description.hpp"

namespace fabricgate {

std::vector<Diagnosis> nvls_diagnoses();

}  // namespace fabricgate
