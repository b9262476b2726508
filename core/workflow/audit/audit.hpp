// `audit`: asks a plugin to check saved switch configurations and cabling.
#pragma once

#include "config/plugins/registry.hpp"
#include "config/request/parameters.hpp"
#include "model/stored/document.hpp"

namespace fabricgate::workflow {

struct AuditOptions {
  std::vector<std::string> paths;  // files and folders
  std::string fabric = "auto";     // the name of a fabric or of an auditor
  config::Profile profile;
  std::optional<std::string> topology_out;
};

Document audit_files(const config::Registry& registry, const AuditOptions& options);

}  // namespace fabricgate::workflow
