// A result in the words of AICR's validator contract.
#pragma once

#include "config/recipe/recipe.hpp"
#include "model/result.hpp"

namespace fabricgate::workflow {

// A recipe's constraint for one check.
struct Threshold {
  std::string text;  // as it was written
  double gbs = 0;
};

std::optional<Threshold> find_threshold(const config::Recipe& recipe, const Check& check);

// For standard output: our report, the result lines, and last the line of extras. `check` is null if it is unknown.
std::string validator_output(const Result& result, const Check* check, const std::optional<Threshold>& threshold);

// Why it did not pass, within the kubelet's limit; empty if it did.
std::string termination_message(const Result& result);

}  // namespace fabricgate::workflow
