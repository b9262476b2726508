#pragma once

#include "report/text/terminal.hpp"
#include "workflow/sweep/sweep.hpp"

namespace fabricgate {

std::string text_sweep(const Result& result, const SweepResult& sweep, const Palette& palette);
std::string json_sweep(const Result& result, const SweepResult& sweep);
std::string csv_sweep(const SweepResult& sweep);

}  // namespace fabricgate
