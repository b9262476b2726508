// The flags, each described once, and how they become a request.
#pragma once

#include "cli/command.hpp"
#include "pipeline/request.hpp"

namespace fabricgate {

// These, followed by the ones that every command has.
std::vector<Option> options_named(std::vector<std::string> names);

Request read_request(const Invocation& invocation);

}  // namespace fabricgate
