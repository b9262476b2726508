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
    return refuse("it threw something that is no std::exception");
  }
}

template <class Request, auto function>
int call(const char* request, std::size_t length, const fabricgate_host* host) noexcept {
  return reply(host, [&] { return function(decode<Request>({request, length})); });
}

inline ReadInput reader_of(const fabricgate_host* host) {
  return [host](std::size_t index) {
    std::size_t size = 0;
    const char* text = host->read_input(host->context, index, &size);
    if (text == nullptr) throw std::runtime_error("an input could not be read");
    return std::string_view(text, size);
  };
}

template <auto function>
int call_audit(const char* request, std::size_t length, const fabricgate_host* host) noexcept {
  return reply(host, [&] { return function(decode<AuditRequest>({request, length}), reader_of(host)); });
}

template <class Fabric>
fabricgate_plugin table() {
  fabricgate_plugin calls{};
  calls.size = sizeof(fabricgate_plugin);
  calls.abi_version = FABRICGATE_ABI_VERSION;
  calls.describe = [](const char*, std::size_t, const fabricgate_host* host) { return reply(host, Fabric::describe); };
  if constexpr (requires { &Fabric::detect; }) calls.detect = call<DetectRequest, &Fabric::detect>;
  if constexpr (requires { &Fabric::workload; }) calls.workload = call<WorkloadRequest, &Fabric::workload>;
  if constexpr (requires { &Fabric::assess; }) calls.assess = call<Evidence, &Fabric::assess>;
  if constexpr (requires { &Fabric::examine; }) calls.examine = call<ExamineRequest, &Fabric::examine>;
  if constexpr (requires { &Fabric::audit; }) calls.audit = call_audit<&Fabric::audit>;
  if constexpr (requires { &Fabric::command; }) calls.command = call<CommandRequest, &Fabric::command>;
  if constexpr (requires { &Fabric::read_output; }) calls.read_output = call<OutputRequest, &Fabric::read_output>;
  if constexpr (requires { &Fabric::samples; })
    calls.samples = [](const char*, std::size_t, const fabricgate_host* host) { return reply(host, Fabric::samples); };
  return calls;
}

}  // namespace fabricgate::detail

#define FABRICGATE_PLUGIN(Fabric)                                               \
  extern "C" const fabricgate_plugin* fabricgate_plugin_entry(void) {           \
    static const fabricgate_plugin calls = fabricgate::detail::table<Fabric>(); \
    return &calls;                                                              \
  }
