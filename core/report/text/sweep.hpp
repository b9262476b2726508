#pragma once

#include "model/result.hpp"
#include "model/sweep.hpp"
#include "report/text/terminal.hpp"

namespace fabricgate::report {

std::string text_sweep(const Result& result, const SweepResult& sweep, const Palette& palette);
std::string csv_sweep(const SweepResult& sweep);

}  // namespace fabricgate::report
