// NCCL's settings, from the environment and nccl.conf.
#pragma once

#include <string>
#include <string_view>

namespace standin {

// NCCL reads at most this many entries from a list of names, and uses at most this many devices.
constexpr std::size_t max_devices = 32;

// Empty if unset. Looks in the environment first, then the user's file, then the tree's etc/nccl.conf.
std::string setting(const char* name);

// The rules of NCCL_IB_HCA and NCCL_SOCKET_IFNAME: [^][=]name[:port[:rail[:plane]]],...
// Names are prefixes unless `=` is given. An empty port is any port. Rail and plane are labels, and select nothing.
bool admits(std::string_view list, const std::string& name, std::string_view port = {});

}  // namespace standin
