// The files that are only about a hang: flight-recorder dumps, and the JSON reports of NCCL's RAS.
#pragma once

#include "base/limit.hpp"
#include "judge/hang/evidence.hpp"

namespace fabricgate::judge {

inline constexpr Limit largest_hang_json{.most = 128U << 20U, .unit = "bytes of JSON", .memory_share = 32};

// Whether `start` is the beginning of such a file in JSON.
bool is_hang_json(std::string_view start);

// Adds the file to `evidence`. Throws Error if it is damaged, is past a limit, or is another kind of pickle.
void read_hang_file(std::string_view bytes, bool is_pickle, const std::string& path, HangEvidence& evidence);

// Records that the rank of this file, if it has one, left a dump that cannot be read.
void add_unreadable_dump(const std::string& path, HangEvidence& evidence);

}  // namespace fabricgate::judge
