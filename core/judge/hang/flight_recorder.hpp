#pragma once

#include "judge/hang/data_view.hpp"
#include "judge/hang/evidence.hpp"

namespace fabricgate::judge {

// A dump does not hold its own rank. PyTorch puts that at the end of the file's name.
std::optional<int> rank_in_path(const std::string& path);

// Adds one rank's dump of PyTorch's flight recorder to `evidence`. Throws DecodeError if `data` is not such a dump.
void read_dump(const DataView& data, const std::string& path, HangEvidence& evidence);

}  // namespace fabricgate::judge
