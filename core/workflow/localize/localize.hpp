#pragma once

#include "workflow/gate/gate.hpp"
#include "workflow/localize/conclusion.hpp"

namespace fabricgate::workflow {

struct SearchOptions {
  double round_seconds = 120;
  std::optional<double> soak_seconds;
  std::optional<Layout> layout;
  bool by_domain = false;      // the layout is that of the nodes' NVLink cliques, which only their facts show
  std::set<std::string> only;  // of the fleet's nodes; empty for all
  ConclusionInput input;
  std::function<void(const std::string&)> announce;  // each round, as it starts
  std::function<void(const Conclusion&)> save;       // after each round
};

// The whole search: nodes, then their parts, then switches, then the soak.
Conclusion localize(const plan::Request& request, const judge::Judge& judge, RunContext& context,
                    const SearchOptions& options);

// The first round, without starting anything.
Conclusion preview(const plan::Request& request, const std::vector<std::string>& nodes, const SearchOptions& options);

}  // namespace fabricgate::workflow
