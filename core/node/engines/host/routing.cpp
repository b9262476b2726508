#include "node/engines/host/routing.hpp"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <unistd.h>

#include <cstring>

#include "base/error.hpp"
#include "node/engines/host/libfabric.hpp"

namespace fabricgate::node::host {
namespace {

struct RouteMessage {
  nlmsghdr header;
  rtmsg route;
  std::array<char, 1024> attributes;
};

void add_address(RouteMessage& message, unsigned short type, const void* socket_address) {
  const bool is_ipv4 = static_cast<const sockaddr*>(socket_address)->sa_family == AF_INET;
  const std::size_t length = is_ipv4 ? sizeof(in_addr) : sizeof(in6_addr);
  const std::size_t offset = is_ipv4 ? offsetof(sockaddr_in, sin_addr) : offsetof(sockaddr_in6, sin6_addr);
  const rtattr attribute{.rta_len = static_cast<unsigned short>(RTA_LENGTH(length)), .rta_type = type};
  char* end = message.attributes.data() + message.header.nlmsg_len - offsetof(RouteMessage, attributes);
  std::memcpy(end, &attribute, sizeof attribute);
  std::memcpy(end + sizeof attribute, static_cast<const char*>(socket_address) + offset, length);
  message.header.nlmsg_len += attribute.rta_len;
  message.route.rtm_family = is_ipv4 ? AF_INET : AF_INET6;
  (type == RTA_SRC ? message.route.rtm_src_len : message.route.rtm_dst_len) = static_cast<unsigned char>(8 * length);
}

// Asks what `ip route get DESTINATION from SOURCE` asks.
RouteMessage look_up_route(const void* source, const void* destination) {
  RouteMessage message{.header = {.nlmsg_len = offsetof(RouteMessage, attributes),
                                  .nlmsg_type = RTM_GETROUTE,
                                  .nlmsg_flags = NLM_F_REQUEST}};
  add_address(message, RTA_SRC, source);
  add_address(message, RTA_DST, destination);
  const int kernel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
  const bool answered = kernel >= 0 && send(kernel, &message, message.header.nlmsg_len, 0) >= 0 &&
                        recv(kernel, &message, sizeof message, 0) > 0;
  const std::string reason = std::strerror(errno);
  close(kernel);
  if (!answered) throw Error("rank.failed"_id, "cannot read the routing table: " + reason);
  return message;
}

}  // namespace

bool leaves_by_another_nic(const fi_info& offer, const std::string& destination) {
  if (!uses_sockets(offer)) return false;
  RouteMessage answer = look_up_route(offer.src_addr, destination.data());
  if (answer.header.nlmsg_type != RTM_NEWROUTE) return true;
  if (answer.route.rtm_type == RTN_LOCAL) return false;
  auto left = static_cast<int>(RTM_PAYLOAD(&answer.header));
  for (auto* attribute = reinterpret_cast<rtattr*>(answer.attributes.data()); RTA_OK(attribute, left);
       attribute = RTA_NEXT(attribute, left)) {
    if (attribute->rta_type == RTA_OIF)
      return *static_cast<const unsigned*>(RTA_DATA(attribute)) != if_nametoindex(device_of(offer).c_str());
  }
  return true;
}

}  // namespace fabricgate::node::host
