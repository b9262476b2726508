#pragma once

namespace fabricgate::node {

// Implements `fabricgate-agent rank`. The rank reads messages on standard input, starting with its RankSpec, and writes
// messages on standard output. Whatever libraries print is redirected to standard error, which is the rank's log.
int run_rank_process();

}  // namespace fabricgate::node
