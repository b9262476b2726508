#pragma once

#include "base/library.hpp"
#include "fabricgate/plugin.hpp"

namespace fabricgate {

// Calls a built plugin through the C ABI.
template <class Reply, class Call, class Request>
Reply ask(const std::string& name, Call fabricgate_plugin::* call, const Request& request) {
  const fabricgate_plugin* (*entry)() = nullptr;
  Library(PLUGIN_DIR "/" + name + ".so").bind(entry, "fabricgate_plugin_entry");
  std::string reply;
  fabricgate_host host{};
  host.size = sizeof host;
  host.context = &reply;
  host.write = [](void* context, const char* text, std::size_t length) {
    static_cast<std::string*>(context)->append(text, length);
  };
  const std::string text = encode(request);
  if ((entry()->*call)(text.data(), text.size(), &host) != 0) throw std::runtime_error(reply);
  return decode<Reply>(reply);
}

}  // namespace fabricgate
