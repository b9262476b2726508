#pragma once

#include <memory>

#include "fabricgate/abi.h"
#include "fabricgate/audit.hpp"
#include "fabricgate/benchmark.hpp"
#include "fabricgate/detection.hpp"
#include "fabricgate/evidence.hpp"
#include "fabricgate/pod.hpp"
#include "fabricgate/samples.hpp"

namespace fabricgate::config {

// A loaded plugin, with a typed method for each function of the C ABI. A method throws Error "plugin.failed" if the
// plugin's function fails or returns an invalid reply.
class Plugin {
 public:
  // `library` keeps the shared object loaded, so that the function pointers in `table` stay valid.
  Plugin(const fabricgate_plugin& table, std::string path, std::shared_ptr<void> library = {});

  const Description& description() const { return description_; }
  const std::string& name() const { return description_.name; }
  const std::string& path() const { return path_; }
  unsigned abi_version() const { return table_.abi_version; }

  Detection detect(const DetectRequest& request) const;
  Workload workload(const WorkloadRequest& request) const;
  Assessment assess(const Evidence& evidence) const;
  Examination examine(const ExamineRequest& request) const;
  // Call these two only if the description has a benchmark. If the plugin refuses the request, they throw an Error.
  BenchmarkCommand command(const CommandRequest& request) const;
  std::vector<BenchmarkTable> read_output(const OutputRequest& request) const;
  Samples samples() const;
  PodAdditions pod_additions(const PodRequest& request) const;
  bool adds_to_pods() const { return table_.pod_additions != nullptr; }
  bool refines(const Plugin& other) const { return this != &other && description_.refines == other.name(); }
  bool detects() const { return table_.detect != nullptr; }
  bool audits() const { return table_.audit != nullptr; }
  // An auditor checks the switches of other plugins' fabrics, and has no fabric of its own.
  bool is_auditor() const { return !description_.audits.empty(); }
  // An exception from `read` is rethrown unchanged.
  Audit audit(const AuditRequest& request, const ReadInput& read) const;

 private:
  template <class Reply>
  Reply call(const char* what, fabricgate_call function, const std::string& request, const ReadInput& read = {}) const;
  [[noreturn]] void fail(const std::string& reason) const;

  fabricgate_plugin table_{};
  std::string path_;
  std::shared_ptr<void> library_;
  Description description_;
};

// Adds a plugin's line to the debug log.
void log_for_plugin(std::string_view line);

}  // namespace fabricgate::config
