#pragma once

#include "facts/pci.hpp"

namespace fabricgate {

// Those of this process's network namespace, whichever namespace /sys was mounted in.
std::vector<NetInterface> live_interfaces(const Place& top);

// A capture holds no addresses.
std::vector<NetInterface> captured_interfaces(const Place& top, const PciFolders& pci);

}  // namespace fabricgate
