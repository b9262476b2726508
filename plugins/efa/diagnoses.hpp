#pragma once

#include "fabricgate/description.hpp"

namespace fabricgate {

std::vector<Diagnosis> efa_diagnoses();

}  // namespace fabricgate
