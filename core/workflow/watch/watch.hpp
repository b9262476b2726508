// `watch`: compares this node's links with the last reading, and sends no traffic.
#pragma once

#include "model/stored/document.hpp"
#include "workflow/watch/link_check.hpp"

namespace fabricgate::workflow {

struct WatchOptions {
  std::optional<std::string> root;  // a captured node, to read in place of this machine
  StateOptions state;
  double timeout_seconds = 0;
};

// Makes one reading.
Document watch(const plan::Request& request, const WatchOptions& options);

}  // namespace fabricgate::workflow
