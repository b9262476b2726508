#include "node/engines/host/libfabric.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <cstdlib>
#include <cstring>
#include <set>

#include "base/error.hpp"
#include "base/fallback.hpp"
#include "base/library.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node::host {
namespace {

// The newest API version that this code was written for. Later libraries, including 2.x, still support it.
constexpr std::uint32_t newest_api = FI_VERSION(1, 18);

void prepare_environment() {
  // The plugin chooses the provider. An inherited FI_PROVIDER filter could only hide that provider.
  unsetenv("FI_PROVIDER");
  // Stop the PSM libraries, which libfabric links to, from installing their own handlers for fatal signals.
  setenv("IPATH_NO_BACKTRACE", "1", 1);
  setenv("HFI_NO_BACKTRACE", "1", 1);
  // Turn off shared memory. Otherwise ranks on the same node would bypass the NIC that the report names.
  setenv("FI_EFA_ENABLE_SHM_TRANSFER", "0", 1);
  // A pod may use no huge pages unless it asks for them. The kernel still maps them, and sends SIGBUS on first use.
  setenv("FI_EFA_USE_HUGE_PAGE", "0", 0);
  // If a message arrives before its receive is posted, retry after 10 us instead of the default 640 us.
  setenv("FI_VERBS_MIN_RNR_TIMER", "1", 0);
  // A lane sends to few peers at once. Queues sized for hundreds of peers waste memory, and exceed some devices'
  // limits.
  setenv("FI_UNIVERSE_SIZE", "16", 0);
}

// dlsym returns the newest version of each symbol, whose structs may have more fields at the end than our headers show.
// So we let the library allocate every fi_info, and use only the fields that all versions have.
Libfabric load() {
  prepare_environment();
  const Library library(system_or_bundled("libfabric.so.1"));
  Libfabric calls;
  library.bind(calls.version, "fi_version");
  library.bind(calls.getinfo, "fi_getinfo");
  library.bind(calls.dupinfo, "fi_dupinfo");
  library.bind(calls.freeinfo, "fi_freeinfo");
  library.bind(calls.fabric, "fi_fabric");
  library.bind(calls.strerror, "fi_strerror");
  return calls;
}

Info query(const fi_info* hints) {
  fi_info* list = nullptr;
  const std::uint32_t api = std::min(libfabric().version(), newest_api);
  return Info(libfabric().getinfo(api, nullptr, nullptr, 0, hints, &list) == 0 ? list : nullptr);
}

Info offers_of(const std::string& provider, fi_ep_type type) {
  const Info hints = copy_of(nullptr);
  hints->caps = type == FI_EP_MSG ? FI_MSG : FI_TAGGED;
  hints->mode = FI_CONTEXT | FI_CONTEXT2;
  hints->ep_attr->type = type;
  if (type == FI_EP_MSG) hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
  hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
  hints->domain_attr->threading = FI_THREAD_DOMAIN;
  // The provider must hold or retry a message whose receive is not yet posted.
  hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
  hints->fabric_attr->prov_name = strdup(provider.c_str());
  return query(hints.get());
}

std::string without_layers(std::string_view provider) {
  return lower(provider.substr(0, provider.find(';')));
}

bool uses_ip(const fi_info& info) {
  return info.addr_format == FI_SOCKADDR || info.addr_format == FI_SOCKADDR_IN || info.addr_format == FI_SOCKADDR_IN6;
}

// Returns the offer's IP address. Empty if there is none that another host could connect to, as with a wildcard or an
// IPv6 link-local address.
std::string ip_address_of(const fi_info& info) {
  if (!uses_ip(info) || info.src_addr == nullptr) return {};
  char text[INET6_ADDRSTRLEN] = "";
  const auto family = static_cast<const sockaddr*>(info.src_addr)->sa_family;
  if (family == AF_INET) {
    const in_addr& address = static_cast<const sockaddr_in*>(info.src_addr)->sin_addr;
    if (address.s_addr != INADDR_ANY) inet_ntop(family, &address, text, sizeof text);
  } else if (family == AF_INET6) {
    const in6_addr& address = static_cast<const sockaddr_in6*>(info.src_addr)->sin6_addr;
    if (!IN6_IS_ADDR_UNSPECIFIED(&address) && !IN6_IS_ADDR_LINKLOCAL(&address)) {
      inet_ntop(family, &address, text, sizeof text);
    }
  }
  return text;
}

// Rewrites an IPv6 address as inet_ntop prints it, for comparison. sysfs writes the same address differently.
std::string canonical_address(const std::string& address) {
  in6_addr binary{};
  char text[INET6_ADDRSTRLEN] = "";
  return inet_pton(AF_INET6, address.c_str(), &binary) == 1 ? inet_ntop(AF_INET6, &binary, text, sizeof text) : address;
}

// Whether the provider needs no IP address, as with EFA. The verbs provider does need an IP address, because RDMA CM
// uses the address to find the device.
bool has_own_addressing(const fi_info& info) {
  return !uses_ip(info) && provider_of(info) != "verbs";
}

bool is_on(const fi_info& info, const Nic& nic) {
  if (device_of(info) != nic.name) return false;
  if (has_own_addressing(info)) return true;
  const std::string address = ip_address_of(info);
  // A libfabric domain is a whole device, so only the IP address distinguishes the device's ports.
  if (nic.address.empty()) return !address.empty() && nic.port == 1;
  return address == canonical_address(nic.address);
}

std::string list_or_none(const std::set<std::string>& names) {
  return names.empty() ? "none" : join(names);
}

[[noreturn]] void throw_not_offered(const std::string& provider, const Nic& nic, const std::set<std::string>& devices) {
  std::set<std::string> usable;
  const Info providers = query(nullptr);
  for (const fi_info* info = providers.get(); info != nullptr; info = info->next) {
    if (!provider_of(*info).starts_with("ofi_")) usable.insert(provider_of(*info));
  }
  const std::string offered =
      libfabric_version() + " offers the provider " + provider + " on: " + list_or_none(devices);
  if (!nic.link_layer.empty() && nic.address.empty()) {
    throw Error("host.no-address"_id,
                nic.name + " port " + std::to_string(nic.port) + " has no IP address; " + offered);
  }
  if (devices.empty()) {
    throw Error("host.no-provider"_id, libfabric_version() + " does not offer the provider " + provider +
                                           " here; it offers: " + list_or_none(usable));
  }
  throw Error("host.no-device"_id,
              "cannot use " + nic.name + (nic.address.empty() ? "" : " (" + nic.address + ")") + ": " + offered);
}

}  // namespace

const Libfabric& libfabric() {
  static const Libfabric calls = load();
  return calls;
}

std::string libfabric_version() {
  const std::uint32_t version = libfabric().version();
  return "libfabric " + std::to_string(FI_MAJOR(version)) + "." + std::to_string(FI_MINOR(version));
}

Info copy_of(const fi_info* info) {
  Info copy(libfabric().dupinfo(info));
  if (!copy) throw std::bad_alloc();
  return copy;
}

Info find_offer(const std::string& provider, const Nic& nic) {
  std::set<std::string> devices;
  for (const fi_ep_type type : {FI_EP_MSG, FI_EP_RDM}) {
    const Info offers = offers_of(provider, type);
    for (const fi_info* offer = offers.get(); offer != nullptr; offer = offer->next) {
      if (provider_of(*offer) != without_layers(provider)) continue;
      if (contains(provider, ";") && lower(offer->fabric_attr->prov_name) != lower(provider)) continue;
      if (is_on(*offer, nic)) return copy_of(offer);
      const std::string address = ip_address_of(*offer);
      if (!address.empty()) devices.insert(device_of(*offer) + " (" + address + ")");
      if (has_own_addressing(*offer)) devices.insert(device_of(*offer));
    }
  }
  throw_not_offered(provider, nic, devices);
}

std::string provider_of(const fi_info& info) {
  return without_layers(info.fabric_attr->prov_name);
}

bool uses_sockets(const fi_info& info) {
  return uses_ip(info) && provider_of(info) != "verbs";
}

std::uint64_t efficient_message_bytes(const fi_info& info) {
  // This is the default of FI_EFA_INTER_MIN_READ_MESSAGE_SIZE.
  return provider_of(info) == "efa" ? 1U << 20U : 0;
}

std::string device_of(const fi_info& info) {
  std::string_view domain = info.domain_attr->name == nullptr ? "" : info.domain_attr->name;
  if (domain.ends_with("-rdm")) domain.remove_suffix(4);
  return std::string(domain);
}

}  // namespace fabricgate::node::host
