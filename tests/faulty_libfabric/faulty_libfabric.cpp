// The real libfabric, with the fault that LIBFABRIC_FAULT names:
//   swap             The two halves of each message change places. Every byte still arrives, so only a check of each
//                    value's place can notice.
//   slow-close:HOST  On that staged host, closing an endpoint blocks for a minute.
#include <dlfcn.h>
#include <rdma/fi_endpoint.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <vector>

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

template <class Function>
Function* real(const char* name) {
  static void* const library = dlopen(REAL_LIBFABRIC, RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(library, name));
}

// A process uses one provider, so all its objects of one type have the same function in each place of their table.
template <class Function>
Function original = nullptr;

// Some providers share one constant table, and others free each object's table with the object. So each object gets an
// allocated copy. The tables stay listed, so that the one that is never freed is not reported as a leak.
template <class Table, class Function>
void replace(Table*& table, Function Table::* entry, Function replacement) {
  static std::mutex mutex;
  static auto* const tables = new std::vector<Table*>;
  const std::lock_guard lock(mutex);
  if (original<Function> == nullptr) original<Function> = table->*entry;
  tables->push_back(table);
  table = static_cast<Table*>(std::memcpy(std::malloc(sizeof *table), table, sizeof *table));
  table->*entry = replacement;
  tables->push_back(table);
}

void swap_halves(const void* message, std::size_t bytes) {
  auto* first = static_cast<float*>(const_cast<void*>(message));
  const std::size_t half = bytes / sizeof(float) / 2;
  std::swap_ranges(first, first + half, first + half);
}

ssize_t send_swapped(fid_ep* endpoint, const void* message, std::size_t bytes, void* descriptor, fi_addr_t to,
                     void* context) {
  swap_halves(message, bytes);
  const ssize_t status = original<decltype(&send_swapped)>(endpoint, message, bytes, descriptor, to, context);
  // The caller will try again.
  if (status != 0) swap_halves(message, bytes);
  return status;
}

int close_slowly(fid* endpoint) {
  for (unsigned seconds = 60; seconds != 0;) seconds = sleep(seconds);
  return original<decltype(&close_slowly)>(endpoint);
}

int open_endpoint(fid_domain* domain, fi_info* info, fid_ep** endpoint, void* context) {
  const int status = original<decltype(&open_endpoint)>(domain, info, endpoint, context);
  if (status != 0) return status;
  const std::string fault = variable("LIBFABRIC_FAULT");
  if (fault == "swap") replace((*endpoint)->msg, &fi_ops_msg::send, &send_swapped);
  if (fault == "slow-close:" + variable("FABRICGATE_STAGED_HOST"))
    replace((*endpoint)->fid.ops, &fi_ops::close, &close_slowly);
  return 0;
}

int open_domain(fid_fabric* fabric, fi_info* info, fid_domain** domain, void* context) {
  const int status = original<decltype(&open_domain)>(fabric, info, domain, context);
  if (status == 0) replace((*domain)->ops, &fi_ops_domain::endpoint, &open_endpoint);
  return status;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

std::uint32_t fi_version() {
  return real<decltype(fi_version)>(__func__)();
}

int fi_getinfo(std::uint32_t version, const char* node, const char* service, std::uint64_t flags, const fi_info* hints,
               fi_info** info) {
  return real<decltype(fi_getinfo)>(__func__)(version, node, service, flags, hints, info);
}

fi_info* fi_dupinfo(const fi_info* info) {
  return real<decltype(fi_dupinfo)>(__func__)(info);
}

void fi_freeinfo(fi_info* info) {
  real<decltype(fi_freeinfo)>(__func__)(info);
}

const char* fi_strerror(int errnum) {
  return real<decltype(fi_strerror)>(__func__)(errnum);
}

int fi_fabric(fi_fabric_attr* attr, fid_fabric** fabric, void* context) {
  const int status = real<decltype(fi_fabric)>(__func__)(attr, fabric, context);
  if (status == 0) replace((*fabric)->ops, &fi_ops_fabric::domain, &open_domain);
  return status;
}
}
#pragma GCC visibility pop
