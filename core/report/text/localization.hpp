#pragma once

#include "model/localization.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report {

// As in "uplink leaf1 to spine1".
std::string title_of(const FaultySwitch& fault);

std::string text_localization(const Conclusion& conclusion, const Palette& palette);

}  // namespace fabricgate::report
