#pragma once

namespace fabricgate::node {

// The body of `fabricgate-agent rank`. Messages come on standard input, the first with the RankSpec, and go on
// standard output. All that libraries print goes to standard error, which is the rank's log.
int run_rank_process();

}  // namespace fabricgate::node
