#pragma once

#include "report/text/terminal.hpp"
#include "workflow/localize/conclusion.hpp"

namespace fabricgate {

// As in "uplink leaf1 to spine1".
std::string title_of(const FaultySwitch& fault);

std::string text_localization(const Conclusion& conclusion, const Palette& palette);
std::string json_localization(const Conclusion& conclusion);

}  // namespace fabricgate
