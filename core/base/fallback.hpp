#pragma once

#include <string>

namespace fabricgate::inline base {

// What to give Library: the soname, unless the system has no such library and the tarball carries one.
// It is not for facts about a node, because the node's own jobs cannot load the carried copy.
std::string system_or_carried(const std::string& soname);

}  // namespace fabricgate::inline base
