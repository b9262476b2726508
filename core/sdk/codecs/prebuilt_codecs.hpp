// The JSON code for the plugin calls is slow to compile, so this build compiles it once, for the core and all its
// plugins. This header is not installed: a plugin that is built elsewhere compiles its own copy.
#pragma once

#include "fabricgate/audit.hpp"
#include "fabricgate/benchmark.hpp"
#include "fabricgate/evidence.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/pod.hpp"
#include "fabricgate/samples.hpp"

// codecs.cpp defines this as empty, which turns each declaration below into a definition.
#ifndef FABRICGATE_EXTERN
#define FABRICGATE_EXTERN extern
#endif

namespace fabricgate {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define FABRICGATE_CODEC(Type)                                                            \
  FABRICGATE_EXTERN template Json to_json(const Type&);                                   \
  FABRICGATE_EXTERN template void read_json(const Json&, Type&, const std::string& path); \
  FABRICGATE_EXTERN template std::string encode(const Type&);                             \
  FABRICGATE_EXTERN template Type decode(std::string_view);
// NOLINTEND(bugprone-macro-parentheses)

FABRICGATE_CODEC(Finding)
FABRICGATE_CODEC(Description)
FABRICGATE_CODEC(DetectRequest)
FABRICGATE_CODEC(Detection)
FABRICGATE_CODEC(WorkloadRequest)
FABRICGATE_CODEC(Workload)
FABRICGATE_CODEC(Evidence)
FABRICGATE_CODEC(Assessment)
FABRICGATE_CODEC(ExamineRequest)
FABRICGATE_CODEC(Examination)
FABRICGATE_CODEC(AuditRequest)
FABRICGATE_CODEC(Audit)
FABRICGATE_CODEC(CommandRequest)
FABRICGATE_CODEC(BenchmarkCommand)
FABRICGATE_CODEC(OutputRequest)
FABRICGATE_CODEC(BenchmarkOutput)
FABRICGATE_CODEC(Samples)
FABRICGATE_CODEC(PodRequest)
FABRICGATE_CODEC(PodAdditions)
#undef FABRICGATE_CODEC

}  // namespace fabricgate
