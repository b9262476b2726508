// The checks in which a plugin's own program is the benchmark.
#pragma once

#include "workflow/gate/gate.hpp"

namespace fabricgate::workflow {

// That of a plugin whose devices are there, if nothing was named and no node has a GPU. Else null.
const Check* detected_benchmark(const plan::Request& request, const std::vector<NodeFacts>& nodes);

// On each node by itself, all at once: one judgement for each.
std::vector<Judgement> run_benchmark(const Check& check, const plan::Request& request, RunContext& context);

// The runs of any plugin's benchmark in a file's text.
std::vector<Judgement> examine_output(const std::string& output, const std::string& source,
                                      const plan::Request& request);

}  // namespace fabricgate::workflow
