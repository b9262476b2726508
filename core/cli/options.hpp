// The flags, each described once, and how they become a request.
#pragma once

#include "cli/command.hpp"
#include "config/request/parameters.hpp"
#include "judge/judge.hpp"
#include "plan/request.hpp"

namespace fabricgate::cli {

// Its own, those that it names, and those that every command has.
std::vector<Option> options_of(const CliCommand& command);

// The file of that name, or else the shipped recipe.
std::string recipe_path(const std::string& name);

// A command that `gates` refuses a recipe with no check of ours.
plan::Request read_request(const Invocation& invocation, bool gates = true);
// Empty with no --profile.
config::Profile read_profile(const Invocation& invocation);
// Those that ship, behind the user's own files.
References installed_references(const Arguments& arguments);
judge::Judge installed_judge(const Invocation& invocation, const plan::Request& request);

}  // namespace fabricgate::cli
