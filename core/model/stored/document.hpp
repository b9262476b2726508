// A result as it is stored, with what each command adds to it. Every format but JSON is made from this alone.
#pragma once

#include "fabricgate/audit.hpp"
#include "model/localization.hpp"
#include "model/result.hpp"
#include "model/sweep.hpp"

namespace fabricgate::inline model {

// A GPU and a NIC, by their PCI addresses.
struct DevicePair {
  std::string gpu;
  std::string nic;
  std::optional<std::string> path;
  FABRICGATE_FIELDS(gpu, nic, path)
};

struct Document {
  Result result;
  std::optional<Localization> localization;
  std::optional<SweepResult> sweep;
  std::optional<Audit> audit;
  std::vector<NicSettings> nics;  // from `doctor`
  std::vector<DevicePair> pairs;  // from `topo`
  std::string json;               // all of it, with any keys that this release does not know
};

// Throws Error "input.result", naming `source`, for another format or a newer version.
Document parse_document(const std::string& text, const std::string& source);

}  // namespace fabricgate::inline model
