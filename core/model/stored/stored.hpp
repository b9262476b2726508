// Reads and writes baselines. The reader throws Error, naming the file, for another format or a newer version.
#pragma once

#include "model/baseline.hpp"

namespace fabricgate::inline model {

std::string baseline_document(const Baseline& baseline);
Baseline read_baseline(const std::string& path);

// Whether the file begins like a result. It tells a result from a log without reading the whole file.
bool is_result_file(const std::string& path);

}  // namespace fabricgate::inline model
