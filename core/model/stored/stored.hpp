// Reads and writes baselines. read_baseline throws Error, naming the file, if the file has another format or is from a
// newer version.
#pragma once

#include "model/baseline.hpp"
#include "model/link_state.hpp"

namespace fabricgate::inline model {

std::string baseline_document(const Baseline& baseline);
Baseline read_baseline(const std::string& path);

std::string link_state_document(const LinkState& state);
// Throws Error if the file is damaged, or from a newer release.
LinkState read_link_state(const std::string& path);

// Whether the file begins like a result. This distinguishes a result from a log without reading the whole file.
bool is_result_file(const std::string& path);

}  // namespace fabricgate::inline model
