#pragma once

#include <string>

#include "fabricgate/description.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::node {

// Reads sys/, dev/ and proc/ under `root`, or the live system if it is empty. An entry that cannot be read costs
// that one fact. From a captured tree, a command's output is the file commands/NAME.
// A root that is a file is read as capture.hpp wrote it.
// It loads no library and runs no command: the agent does those in child processes, with a deadline.
NodeFacts collect_facts(const std::string& root, const Probes& probes);

}  // namespace fabricgate::node
