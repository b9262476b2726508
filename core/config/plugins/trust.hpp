#pragma once

#include <string>

namespace fabricgate::config {

// A plugin runs with all the user's rights. Throws Error "plugin.failed", with the command that mends it, if someone
// else could change the file, or a folder or link on the way to it. The path must resolve.
void require_trusted(const std::string& path);

}  // namespace fabricgate::config
