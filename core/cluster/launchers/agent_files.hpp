// The agents that are installed beside the core, and how one gets onto a node that lacks it.
#pragma once

#include <optional>
#include <set>
#include <string>

namespace fabricgate::cluster {

// For an architecture as `uname -m` or Kubernetes spells it. Throws Error "setup.no-agent".
std::string agent_file(const std::string& architecture);

// A one-line sh script that asks for an agent, reads it from standard input, runs it with these words, and removes it.
// It holds no single quote, so it can be put between two.
std::string receiving_script(const std::string& agent_words);

struct AgentWanted {
  std::string architecture;
  std::string slurm_node;
};

// Null unless the line is that script's request.
std::optional<AgentWanted> parse_agent_request(std::string_view line);

// The script's input. Where one input goes to many nodes, each takes its own agent from it.
std::string agent_parcel(const std::set<std::string>& architectures);

// A Fleet::Bootstrap for that script.
std::string answer_agent_request(std::string_view line);

}  // namespace fabricgate::cluster
