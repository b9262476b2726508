// The documents that users keep. Each reader throws Error, naming the file, for another format or a newer version.
#pragma once

#include "model/baseline.hpp"

namespace fabricgate::inline model {

std::string baseline_document(const Baseline& baseline);
Baseline read_baseline(const std::string& path);

// Whether the file starts as a result does.
bool is_result_file(const std::string& path);
Result read_result(const std::string& path);

}  // namespace fabricgate::inline model
