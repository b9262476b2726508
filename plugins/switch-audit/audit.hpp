// The whole audit: read the files, link the cables into a graph, run the checks, and report.
#pragma once

#include "fabricgate/audit.hpp"

namespace switch_audit {

fabricgate::Audit audit(const fabricgate::AuditRequest& request, const fabricgate::ReadInput& read);

}  // namespace switch_audit
