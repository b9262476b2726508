// Defines the flags that commands share, and turns their values into a request.
#pragma once

#include "cli/command.hpp"
#include "config/request/parameters.hpp"
#include "judge/judge.hpp"
#include "plan/request.hpp"
#include "workflow/watch/link_check.hpp"

namespace fabricgate::cli {

// All of a command's flags: those that it defines, the shared ones that it lists, and those that every command has.
std::vector<Option> options_of(const CliCommand& command);

// Builds the request from the flags and the recipe. If `gates` is true, throws when neither the recipe nor --check
// gives a check that fabricgate performs.
plan::Request read_request(const Invocation& invocation, bool gates = true);
// For a command that measures only one collective. Throws if --collective lists several.
void require_one_collective(const Arguments& arguments);
// Returns an empty profile if --profile is not given.
config::Profile read_profile(const Invocation& invocation);
// The names in --nics, with ranges expanded. Empty if the flag is not given.
std::vector<std::string> read_nics(const Arguments& arguments);
workflow::StateOptions read_state_options(const Arguments& arguments);
// The reference data on platforms, GPUs and NICs. The user's own files take precedence over the installed ones.
References installed_references(const Arguments& arguments);
judge::Judge installed_judge(const Invocation& invocation, const plan::Request& request);

}  // namespace fabricgate::cli
