// A plugin that does not use the SDK's C++ layer, and lets an exception escape.
#include <cstring>
#include <stdexcept>

#include "fabricgate/abi.h"

const fabricgate_plugin* fabricgate_plugin_entry() {
  static const fabricgate_plugin table{.size = sizeof(table),
                                       .abi_version = FABRICGATE_ABI_VERSION,
                                       .describe =
                                           [](const char*, std::size_t, const fabricgate_host* host) {
                                             const char* description = R"({"name": "mock", "class": "net"})";
                                             host->write(host->context, description, std::strlen(description));
                                             return 0;
                                           },
                                       .detect = [](const char*, std::size_t, const fabricgate_host*) -> int {
                                         throw std::runtime_error("out of order");
                                       }};
  return &table;
}
