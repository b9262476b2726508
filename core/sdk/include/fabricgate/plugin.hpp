// The C++ layer over the ABI. A plugin is a struct of static functions, of which only `describe` is required:
//
//   struct MyFabric {
//     static fabricgate::Description describe();
//     static fabricgate::Detection detect(const fabricgate::DetectRequest&);
//     static fabricgate::Workload workload(const fabricgate::WorkloadRequest&);
//     static fabricgate::Assessment assess(const fabricgate::Evidence&);
//     static fabricgate::Examination examine(const fabricgate::ExamineRequest&);
//     static fabricgate::Audit audit(const fabricgate::AuditRequest&, const fabricgate::ReadInput&);
//     static fabricgate::BenchmarkCommand command(const fabricgate::CommandRequest&);
//     static fabricgate::BenchmarkOutput read_output(const fabricgate::OutputRequest&);
//     static fabricgate::Samples samples();
//     static fabricgate::PodAdditions pod_additions(const fabricgate::PodRequest&);
//   };
//   FABRICGATE_PLUGIN(MyFabric)
#pragma once

#include <cstring>

#include "fabricgate/abi.h"
#include "fabricgate/audit.hpp"
#include "fabricgate/benchmark.hpp"
#include "fabricgate/detection.hpp"
#include "fabricgate/evidence.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/plugin_calls.hpp"
#include "fabricgate/samples.hpp"

namespace fabricgate::detail {

// No exception may cross the ABI.
template <class Answer>
int reply(const fabricgate_host* host, Answer answer) noexcept {
  const auto refuse = [host](const char* reason) {
    host->write(host->context, reason, std::strlen(reason));
    return 1;
  };
  try {
    const std::string text = encode(answer());
    host->write(host->context, text.data(), text.size());
    return 0;
  } catch (const std::exception& error) {
    return refuse(error.what());
  } catch (...) {
    return refuse("the plugin threw something that is not a std::exception");
  }
}

inline ReadInput reader_of(const fabricgate_host* host) {
  return [host](std::size_t index) {
    std::size_t size = 0;
    const char* text = host->read_input(host->context, index, &size);
    if (text == nullptr) throw std::runtime_error("an input could not be read");
    return std::string_view(text, size);
  };
}

template <class Fabric>
fabricgate_plugin table() {
  check_calls<Fabric>();
  fabricgate_plugin calls{};
  calls.size = sizeof(fabricgate_plugin);
  calls.abi_version = FABRICGATE_ABI_VERSION;
// Calls the function by name, not through its address, so that it may be overloaded.
#define FABRICGATE_CALL(name, ...)                                                           \
  if constexpr (has_##name<Fabric>)                                                          \
  calls.name = []([[maybe_unused]] const char* request, [[maybe_unused]] std::size_t length, \
                  const fabricgate_host* host) { return reply(host, [&] { return Fabric::name(__VA_ARGS__); }); }
  FABRICGATE_CALL(describe, );
  FABRICGATE_CALL(detect, decode<DetectRequest>({request, length}));
  FABRICGATE_CALL(workload, decode<WorkloadRequest>({request, length}));
  FABRICGATE_CALL(assess, decode<Evidence>({request, length}));
  FABRICGATE_CALL(examine, decode<ExamineRequest>({request, length}));
  FABRICGATE_CALL(audit, decode<AuditRequest>({request, length}), reader_of(host));
  FABRICGATE_CALL(command, decode<CommandRequest>({request, length}));
  FABRICGATE_CALL(read_output, decode<OutputRequest>({request, length}));
  FABRICGATE_CALL(samples, );
  FABRICGATE_CALL(pod_additions, decode<PodRequest>({request, length}));
#undef FABRICGATE_CALL
  return calls;
}

}  // namespace fabricgate::detail

#define FABRICGATE_PLUGIN(Fabric)                                               \
  extern "C" const fabricgate_plugin* fabricgate_plugin_entry(void) {           \
    static const fabricgate_plugin calls = fabricgate::detail::table<Fabric>(); \
    return &calls;                                                              \
  }
