// Reads what all_reduce_test prints.
#pragma once

#include "fabricgate/benchmark.hpp"

namespace fabricgate::hccl {

BenchmarkOutput read_runs(const OutputRequest& request);

}  // namespace fabricgate::hccl
