// libibverbs.so.1: the tree's RDMA devices. Queue pairs connect, and move no data.
#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "tree.hpp"

// verbs.h hides these behind inline wrappers.
#undef ibv_get_device_list
#undef ibv_query_port
#undef ibv_reg_mr

namespace {

namespace fs = std::filesystem;
using lab::first_line;

// As in rdma-core, a device with no node in /dev/infiniband is not listed.
std::vector<ibv_device> read_devices() {
  std::vector<ibv_device> devices;
  const fs::path nodes = lab::root() / "sys/class/infiniband_verbs";
  for (const std::string& node : lab::names_in(nodes)) {
    if (!fs::exists(lab::root() / "dev/infiniband" / node)) continue;
    ibv_device& device = devices.emplace_back(ibv_device{.node_type = IBV_NODE_CA, .transport_type = IBV_TRANSPORT_IB});
    std::snprintf(device.name, sizeof device.name, "%s", first_line(nodes / node / "ibdev").c_str());
  }
  std::ranges::sort(devices, [](const auto& one, const auto& other) { return strverscmp(one.name, other.name) < 0; });
  return devices;
}

fs::path folder_of(const ibv_context* context) {
  return lab::root() / "sys/class/infiniband" / context->device->name;
}

fs::path folder_of(const ibv_context* context, int port) {
  return folder_of(context) / "ports" / std::to_string(port);
}

// sysfs gives only the product of a port's width and its lanes' speed, and NCCL uses only that.
void set_rate(ibv_port_attr& port, double gbps) {
  constexpr std::pair<int, std::uint8_t> widths[]{{4, 2}, {8, 4}, {2, 16}, {1, 1}};
  constexpr std::pair<double, std::uint8_t> speeds[]{{2.5, 1}, {10, 8}, {14, 16}, {25, 32}, {50, 64}, {100, 128}};
  double nearest = INFINITY;
  for (const auto& [lanes, width_code] : widths) {
    for (const auto& [lane_gbps, speed_code] : speeds) {
      if (const double off = std::abs(lanes * lane_gbps - gbps); off < nearest) {
        nearest = off;
        port.active_width = width_code;
        port.active_speed = speed_code;
      }
    }
  }
}

template <class Object>
int release(Object* object) {
  delete object;
  return 0;
}

std::nullptr_t fail(int error) {
  errno = error;
  return nullptr;
}

}  // namespace

extern "C" {

int ibv_fork_init() {
  return 0;
}

ibv_device** ibv_get_device_list(int* count) {
  if (lab::root().empty() || lab::has_fault("no-verbs")) return fail(ENOSYS);
  static std::vector<ibv_device> devices = read_devices();
  auto* list = new ibv_device* [devices.size() + 1] {};
  std::ranges::transform(devices, list, [](ibv_device& device) { return &device; });
  if (count != nullptr) *count = static_cast<int>(devices.size());
  return list;
}

void ibv_free_device_list(ibv_device** list) {
  delete[] list;
}

const char* ibv_get_device_name(ibv_device* device) {
  return device->name;
}

ibv_context* ibv_open_device(ibv_device* device) {
  if (lab::has_fault(std::string("no-open-") + device->name)) return fail(EACCES);
  auto* context = new ibv_context{.device = device};
  context->ops.poll_cq = [](ibv_cq*, int, ibv_wc*) { return 0; };
  context->ops.post_send = [](ibv_qp*, ibv_send_wr*, ibv_send_wr**) { return 0; };
  context->ops.post_recv = [](ibv_qp*, ibv_recv_wr*, ibv_recv_wr**) { return 0; };
  return context;
}

int ibv_close_device(ibv_context* context) {
  return release(context);
}

int ibv_get_async_event(ibv_context*, ibv_async_event*) {
  while (true) pause();
}

void ibv_ack_async_event(ibv_async_event*) {}

const char* ibv_event_type_str(ibv_event_type) {
  return "unknown";
}

// The functions of one card share a system image GUID.
int ibv_query_device(ibv_context* context, ibv_device_attr* device) {
  std::error_code software_device;
  const fs::path card = fs::canonical(folder_of(context) / "device", software_device).replace_extension();
  *device = {.sys_image_guid = fs::hash_value(card),
             .max_qp = 1 << 17,
             .phys_port_cnt = static_cast<std::uint8_t>(lab::names_in(folder_of(context) / "ports").size())};
  return 0;
}

// The caller's struct is an older and shorter one, so only its fields are written.
int ibv_query_port(ibv_context* context, std::uint8_t number, _compat_ibv_port_attr* old) {
  const fs::path folder = folder_of(context, number);
  if (!fs::exists(folder)) return EINVAL;
  auto& port = *reinterpret_cast<ibv_port_attr*>(old);
  const std::string layer = first_line(folder / "link_layer");
  port.state = static_cast<ibv_port_state>(std::atoi(first_line(folder / "state").c_str()));
  port.link_layer = layer == "InfiniBand" ? IBV_LINK_LAYER_INFINIBAND
                    : layer == "Ethernet" ? IBV_LINK_LAYER_ETHERNET
                                          : IBV_LINK_LAYER_UNSPECIFIED;
  port.lid = layer == "InfiniBand" ? 1 : 0;
  port.max_mtu = port.active_mtu = IBV_MTU_4096;
  set_rate(port, std::atof(first_line(folder / "rate").c_str()));
  return 0;
}

// In units of 100 Mb/s.
int ibv_query_port_speed(ibv_context* context, std::uint32_t, std::uint64_t* speed) {
  const std::string gbps = first_line(lab::root() / "lab" / (std::string("gbps-") + context->device->name));
  if (gbps.empty()) return EOPNOTSUPP;
  *speed = std::stoull(gbps) * 10;
  return 0;
}

int ibv_query_gid(ibv_context* context, std::uint8_t port, int index, ibv_gid* gid) {
  const std::string text = first_line(folder_of(context, port) / "gids" / std::to_string(index));
  return inet_pton(AF_INET6, text.c_str(), gid->raw) == 1 ? 0 : -1;
}

ibv_pd* ibv_alloc_pd(ibv_context* context) {
  return new ibv_pd{.context = context};
}

int ibv_dealloc_pd(ibv_pd* domain) {
  return release(domain);
}

ibv_mr* ibv_reg_mr(ibv_pd* domain, void* address, std::size_t length, int) {
  return new ibv_mr{.context = domain->context, .pd = domain, .addr = address, .length = length};
}

int ibv_dereg_mr(ibv_mr* region) {
  return release(region);
}

ibv_cq* ibv_create_cq(ibv_context* context, int entries, void*, ibv_comp_channel*, int) {
  return new ibv_cq{.context = context, .cqe = entries};
}

int ibv_destroy_cq(ibv_cq* queue) {
  return release(queue);
}

ibv_qp* ibv_create_qp(ibv_pd* domain, ibv_qp_init_attr*) {
  static std::atomic<std::uint32_t> next_number = 256;
  return new ibv_qp{.context = domain->context, .pd = domain, .qp_num = next_number++};
}

// The kernel refuses a route from an unused entry of the GID table, and times out on an address that it cannot reach.
int ibv_modify_qp(ibv_qp* pair, ibv_qp_attr* wanted, int mask) {
  const ibv_ah_attr& route = wanted->ah_attr;
  if ((mask & IBV_QP_AV) == 0 || route.is_global == 0) return 0;
  ibv_gid gid{};
  ibv_query_gid(pair->context, route.port_num, route.grh.sgid_index, &gid);
  if (gid.global.interface_id == 0) return ENODATA;
  const bool same_subnet = std::equal(gid.raw, gid.raw + sizeof gid.raw - 1, route.grh.dgid.raw);
  return same_subnet || !lab::has_fault("no-rail-route") ? 0 : ETIMEDOUT;
}

int ibv_query_qp(ibv_qp*, ibv_qp_attr*, int, ibv_qp_init_attr*) {
  return EOPNOTSUPP;
}

int ibv_destroy_qp(ibv_qp* pair) {
  return release(pair);
}

}  // extern "C"
