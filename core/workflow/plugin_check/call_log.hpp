// Intercepts the core's calls into the plugin under test.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "fabricgate/abi.h"

namespace fabricgate::workflow::conformance {

struct CallLog {
  std::function<void(const std::string&)> on_enter;  // gets the call's name, then "" when the call returns
  std::map<std::string, std::string> replies;        // the last reply to each call
  std::set<std::string> unstable;                    // calls that gave different replies to the same request
};

// Wraps the table so that each call is made twice and recorded in `log`. Only one such table is valid at a time.
fabricgate_plugin logging_table(const fabricgate_plugin& table, CallLog& log);

// The names of the table's calls that are not null.
std::vector<std::string> implemented_calls(const fabricgate_plugin& table);

}  // namespace fabricgate::workflow::conformance
