#pragma once

#include "localize/conclusion.hpp"
#include "report/terminal.hpp"

namespace fabricgate {

std::string text_localization(const Conclusion& conclusion, const Palette& palette);
std::string json_localization(const Conclusion& conclusion);

}  // namespace fabricgate
