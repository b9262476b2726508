#pragma once

#include "judge/verdict/run_verdict.hpp"

namespace fabricgate::judge {

// A table of a plugin's own benchmark, held to correctness and the floor. `text` is what the plugin read it from.
Judgement judge_benchmark(const BenchmarkTable& table, std::string_view text, const std::string& source,
                          const Criteria& criteria);

}  // namespace fabricgate::judge
