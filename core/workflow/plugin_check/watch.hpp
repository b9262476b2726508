// Stands between the core and the one plugin of this process.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "fabricgate/abi.h"

namespace fabricgate::workflow::conformance {

struct Watch {
  std::function<void(const std::string&)> on_enter;  // with the call's name, and with "" when it has returned
  std::map<std::string, std::string> replies;        // the last of each call
  std::set<std::string> unstable;
};

// A table that makes each call twice, and keeps the watch informed. Only one is valid at a time.
fabricgate_plugin watched_table(const fabricgate_plugin& table, Watch& watch);

}  // namespace fabricgate::workflow::conformance
