// Checking a fabric's saved switch configurations and cabling.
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

// Lends an input's text until the next call. It throws if the input cannot be read.
using ReadInput = std::function<std::string_view(std::size_t index)>;

struct AuditedInput {
  std::string path;
  std::string kind;               // in the plugin's words; empty if the file held nothing to check
  std::uint64_t passed_over = 0;  // lines and tables that the plugin does not know
  FABRICGATE_FIELDS(path, kind, passed_over)
};

// No text in it may come from a line that the plugin does not know, since that may hold a password.
struct Audit {
  std::optional<Finding> refusal;  // an input is damaged, so nothing was checked
  std::vector<Finding> findings;
  std::vector<std::string> checked;  // the checks that were made, in a few words each
  bool lacks_evidence = false;       // a finding rules out a pass without showing a fault
  std::vector<AuditedInput> inputs;
  std::map<std::string, std::uint64_t> counts;  // by a plural noun, as in "switches"
  std::vector<Switch> topology;                 // for `localize`; empty if the cabling does not show it
  FABRICGATE_FIELDS(refusal, findings, checked, lacks_evidence, inputs, counts, topology)
};

}  // namespace fabricgate
