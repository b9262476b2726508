#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// Judges a table from a plugin's own benchmark: the sums must be correct, and the speed must reach the floor. `text` is
// the output from which the plugin read the table.
Judgement judge_benchmark(const BenchmarkTable& table, std::string_view text, const std::string& source,
                          const Criteria& criteria);

}  // namespace fabricgate::judge
