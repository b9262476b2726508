#include <infiniband/verbs.h>
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/library.hpp"
#include "fabricgate/text.hpp"
#include "node/facts/libraries.hpp"
#include "node/nvidia/nccl.hpp"

namespace fabricgate::node {

LibraryFacts query_verbs() {
  LibraryFacts facts;
  try {
    const Library library("libibverbs.so.1");
    decltype(&ibv_get_device_list) get_list = nullptr;
    decltype(&ibv_get_device_name) get_name = nullptr;
    decltype(&ibv_free_device_list) free_list = nullptr;
    library.bind(get_list, "ibv_get_device_list");
    library.bind(get_name, "ibv_get_device_name");
    library.bind(free_list, "ibv_free_device_list");

    int count = 0;
    ibv_device** devices = get_list(&count);
    if (devices == nullptr) {
      // ENOSYS means that the kernel has no RDMA support. The library itself works, so that is not an error.
      if (errno != ENOSYS) facts.error = std::string("ibv_get_device_list failed: ") + std::strerror(errno);
      return facts;
    }
    for (int index = 0; index < count; ++index) {
      if (const char* name = get_name(devices[index])) facts.offers.emplace_back(name);
    }
    free_list(devices);
  } catch (const Error& error) {
    facts.error = error.what();
  }
  return facts;
}

// dlsym returns the library's newest symbol versions, whose structs may be longer or shorter than in our headers. That
// is safe, because the library allocates every struct, and the fields read here have not moved since its first ABI.
LibraryFacts query_libfabric() {
  LibraryFacts facts;
  try {
    const Library library("libfabric.so.1");
    decltype(&fi_version) get_version = nullptr;
    decltype(&fi_getinfo) get_info = nullptr;
    decltype(&fi_freeinfo) free_info = nullptr;
    decltype(&fi_strerror) describe = nullptr;
    library.bind(get_version, "fi_version");
    library.bind(get_info, "fi_getinfo");
    library.bind(free_info, "fi_freeinfo");
    library.bind(describe, "fi_strerror");

    const std::uint32_t version = get_version();
    facts.version = std::to_string(FI_MAJOR(version)) + "." + std::to_string(FI_MINOR(version));
    fi_info* list = nullptr;
    const int result = get_info(version, nullptr, nullptr, 0, nullptr, &list);
    if (result != 0) {
      if (result != -FI_ENODATA) facts.error = std::string("fi_getinfo failed: ") + describe(-result);
      return facts;
    }
    for (const fi_info* info = list; info != nullptr; info = info->next) {
      if (info->fabric_attr->prov_name == nullptr || info->domain_attr->name == nullptr) continue;
      const std::string layers = info->fabric_attr->prov_name;
      std::string offer = layers.substr(0, layers.find(';')) + "/" + info->domain_attr->name;
      if (!has(facts.offers, offer)) facts.offers.push_back(std::move(offer));
    }
    free_info(list);
  } catch (const Error& error) {
    facts.error = error.what();
  }
  return facts;
}

LibraryFacts query_nccl(const GpuLibraries& libraries) {
  try {
    const auto get_version =
        Library::first_of(libraries.collectives_files, ncclGetVersion.name).require(ncclGetVersion);
    int code = 0;
    if (get_version(&code) != ncclSuccess) return {.error = "ncclGetVersion failed"};
    return {.version = nccl_version_text(code)};
  } catch (const Error& error) {
    return {.error = error.what()};
  }
}

}  // namespace fabricgate::node
