#pragma once

#include <string>

namespace fabricgate::inline base {

// The name to pass to Library: the soname, or the path of the copy bundled in the tarball if the system has none.
// Do not use this when gathering facts about a node, because the node's own jobs cannot load the bundled copy.
std::string system_or_bundled(const std::string& soname);

}  // namespace fabricgate::inline base
