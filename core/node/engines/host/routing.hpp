#pragma once

#include <rdma/fabric.h>

#include <string>

namespace fabricgate::node::host {

// Whether the kernel would send the offer's packets for `destination`, a sockaddr, through some other NIC or not at
// all. A socket's address does not choose its NIC, so traffic meant to cross rails could stay on the destination's
// rail.
bool leaves_by_another_nic(const fi_info& offer, const std::string& destination);

}  // namespace fabricgate::node::host
