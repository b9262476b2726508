#pragma once

#include "workflow/localize/conclusion.hpp"
#include "workflow/runner/context.hpp"

namespace fabricgate::workflow {

struct SearchOptions {
  double round_seconds = 120;
  std::optional<double> soak_seconds;
  std::optional<Layout> layout;
  bool by_domain = false;      // take the layout from the nodes' NVLink cliques, once their facts are known
  std::set<std::string> only;  // the nodes to test; empty for the whole fleet
  ConclusionInput input;
  std::function<void(const std::string&)> announce;  // called as each round starts
  std::function<void(const Conclusion&)> save;       // called after each round
};

// Runs the search on agents that are already running. It tests the nodes, then the faulty nodes' NICs, then the
// switches, and ends with the soak if one was requested.
Conclusion localize(const plan::Request& request, const judge::Judge& judge, RunContext& context,
                    const SearchOptions& options);

// Plans the first round, and starts nothing.
Conclusion preview(const plan::Request& request, const std::vector<std::string>& nodes, const SearchOptions& options);

}  // namespace fabricgate::workflow
