// The flags that `localize` and `accept` share.
#pragma once

#include "cli/arguments.hpp"
#include "workflow/localize/drainer.hpp"
#include "workflow/localize/layout_source.hpp"
#include "workflow/runner/session.hpp"

namespace fabricgate::cli {

workflow::LayoutSource read_layout_source(const Arguments& arguments);

// Reads --drain and --max-drain.
workflow::DrainOptions read_drain_options(const Arguments& arguments);

// Returns a function that tells the user which round is starting. Both arguments must outlive it.
workflow::ShowProgress announcer(const Arguments& arguments, const workflow::Session& session);

}  // namespace fabricgate::cli
