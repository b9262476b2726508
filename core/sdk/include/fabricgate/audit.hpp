// The `audit` call, which checks a fabric's saved switch configurations and cabling.
#pragma once

#include <functional>

#include "fabricgate/description.hpp"
#include "fabricgate/finding.hpp"
#include "fabricgate/switch.hpp"

namespace fabricgate {

struct AuditRequest {
  std::vector<std::string> inputs;  // the files' paths
  Parameters parameters;            // the profile; empty if there is none
  FABRICGATE_FIELDS(inputs, parameters)
};

// Returns the text of an input, which stays valid until the next call. Throws if the input cannot be read.
using ReadInput = std::function<std::string_view(std::size_t index)>;

struct AuditedInput {
  std::string path;
  std::string kind;               // the plugin's name for the format; empty if the file had nothing to check
  std::uint64_t passed_over = 0;  // the number of lines and tables skipped as unknown
  FABRICGATE_FIELDS(path, kind, passed_over)
};

// The result of an audit. It must never quote a line that the plugin does not understand, because that line may hold a
// password.
struct Audit {
  std::optional<Finding> refusal;  // set if an input is damaged, in which case nothing was checked
  std::vector<Finding> findings;
  std::vector<std::string> checked;  // the checks that ran, in a few words each
  bool lacks_evidence = false;       // no fault is proven, but the verdict must be inconclusive
  std::vector<AuditedInput> inputs;
  std::map<std::string, std::uint64_t> counts;  // what was read, keyed by a plural noun such as "switches"
  std::vector<Switch> topology;                 // for `localize`; empty if the cabling does not show it
  FABRICGATE_FIELDS(refusal, findings, checked, lacks_evidence, inputs, counts, topology)
};

}  // namespace fabricgate
