#pragma once

#include <string>

namespace fabricgate::config {

// A plugin runs with all the user's rights. Throws Error "plugin.failed" if another user could change
// the file, or any folder or link in its path. The remedy gives the chmod or chown to run. The path must exist.
void require_trusted(const std::string& path);

}  // namespace fabricgate::config
