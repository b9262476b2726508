// Writes a result as AICR's validator contract requires.
#pragma once

#include "config/recipe/recipe.hpp"
#include "model/result.hpp"

namespace fabricgate::workflow {

// A recipe's constraint for one check.
struct Threshold {
  std::string text;  // the constraint as the recipe writes it
  double gbs = 0;
};

std::optional<Threshold> find_threshold(const config::Recipe& recipe, const Check& check);

// Returns the text for standard output: the text report, the result lines, and the AICR-EXTRA line. `check` is null if
// the check's name was not recognised.
std::string validator_output(const Result& result, const Check* check, const std::optional<Threshold>& threshold);

// Why the check did not pass, cut to the kubelet's size limit. Empty if it passed.
std::string termination_message(const Result& result);

}  // namespace fabricgate::workflow
