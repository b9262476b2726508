#include "model/route.hpp"

namespace fabricgate::inline model {

std::string describe_route(const Route& route) {
  std::string words =
      route.network == "host" ? "libfabric" : route.transport + (route.network.empty() ? "" : "/" + route.network);
  if (!route.provider.empty()) words += " with provider " + route.provider;
  if (!route.link_layer.empty()) words += " on " + route.link_layer + " ports";
  return words;
}

}  // namespace fabricgate::inline model
