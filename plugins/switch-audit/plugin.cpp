#include "fabricgate/plugin.hpp"

#include "audit.hpp"

namespace {

struct SwitchAudit {
  static fabricgate::Description describe() {
    return {.name = "switch-audit",
            .class_ = "audit",
            .summary = "Checks the saved switch configurations and cabling of a RoCE fabric",
            .audits = {"roce"}};
  }

  static fabricgate::Audit audit(const fabricgate::AuditRequest& request, const fabricgate::ReadInput& read) {
    return switch_audit::audit(request, read);
  }
};

}  // namespace

FABRICGATE_PLUGIN(SwitchAudit)
