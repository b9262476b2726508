// The flags, each described once, and how they become a request.
#pragma once

#include "cli/command.hpp"
#include "pipeline/examiner.hpp"
#include "pipeline/request.hpp"

namespace fabricgate {

// These, followed by the ones that every command has.
std::vector<Option> options_named(std::vector<std::string> names);

// A command that `gates` refuses a recipe with no check of ours.
Request read_request(const Invocation& invocation, bool gates = true);
Examiner installed_examiner(const Invocation& invocation);

}  // namespace fabricgate
