#pragma once

#include <string>

namespace fabricgate::node {

// Equal for two processes only if they share a kernel and a network namespace, so that traffic between them needs no
// link. Empty if the kernel does not tell.
std::string machine_id();

}  // namespace fabricgate::node
