#include "config/plugins/plugin.hpp"

#include <cmath>
#include <cstring>

#include "base/error.hpp"
#include "config/plugins/name.hpp"
#include "fabricgate/json.hpp"

namespace fabricgate::config {
namespace {

void throw_if_refused(const std::optional<Finding>& refusal) {
  if (refusal)
    throw Error(refusal->id, (refusal->node ? *refusal->node + ": " : "") + refusal->message, refusal->remedy);
}

struct Exchange {
  const ReadInput& read;
  std::string reply;
  std::exception_ptr failure;  // saved for later, because an exception must not unwind through the plugin
};

const char* read_input_for_plugin(void* context, std::size_t index, std::size_t* length) {
  Exchange& exchange = *static_cast<Exchange*>(context);
  if (!exchange.read) return nullptr;
  try {
    const std::string_view text = exchange.read(index);
    *length = text.size();
    return text.empty() ? "" : text.data();
  } catch (...) {
    exchange.failure = std::current_exception();
    return nullptr;
  }
}

void require_fields(const Finding& finding) {
  if (finding.id.empty()) throw DecodeError("a finding lacks its `id`");
  if (finding.message.empty()) throw DecodeError("the finding " + finding.id + " lacks its `message`");
}

void require_fields(const BenchmarkRow& row) {
  if (row.bytes == 0) throw DecodeError("a row lacks its `bytes`");
  if (row.time_us <= 0 || !std::isfinite(static_cast<double>(row.bytes) / row.time_us))
    throw DecodeError("a row lacks a `time_us` above 0");
}

void require_fields(const PodSidecar& sidecar) {
  if (sidecar.name.empty() || sidecar.image.empty()) throw DecodeError("a sidecar lacks its `name` or `image`");
}

template <class Reply>
void require_fields(const Reply& reply) {
  if constexpr (requires { reply.sidecars; }) {
    for (const PodSidecar& sidecar : reply.sidecars) require_fields(sidecar);
  }
  if constexpr (requires { reply.findings; }) {
    for (const Finding& finding : reply.findings) require_fields(finding);
  }
  if constexpr (requires { reply.refusal; }) {
    if (reply.refusal) require_fields(*reply.refusal);
  }
  if constexpr (requires { reply.rows; }) {
    for (const BenchmarkRow& row : reply.rows) require_fields(row);
  }
  if constexpr (requires { reply.tables; }) {
    for (const auto& table : reply.tables) require_fields(table);
  }
}

template <class Reply>
Reply read_reply(const std::string& text) {
  auto reply = decode<Reply>(text);
  require_fields(reply);
  // A missing `found` would default to false, and hide the plugin's mistake.
  if (std::is_same_v<Reply, Detection> && !Json::parse(text)["found"].is_boolean())
    throw DecodeError("it lacks `found`");
  return reply;
}

}  // namespace

Plugin::Plugin(const fabricgate_plugin& table, std::string path, std::shared_ptr<void> library)
    : path_(std::move(path)), library_(std::move(library)) {
  if (table.size < offsetof(fabricgate_plugin, detect)) fail("its function table is too small for a plugin");
  if (table.abi_version > FABRICGATE_ABI_VERSION) {
    fail("it needs plugin ABI " + std::to_string(table.abi_version) + ", and this fabricgate has " +
         std::to_string(FABRICGATE_ABI_VERSION));
  }
  // A plugin built for an older ABI has a shorter table. The functions that it lacks stay null.
  std::memcpy(&table_, &table, std::min<std::size_t>(table.size, sizeof(table_)));
  if (table_.describe == nullptr) fail("it has no describe call");
  description_ = call<Description>("describe", table_.describe, "{}");
  if (name().empty()) fail("its description lacks `name`");
  if (!is_name(name()) || is_reserved(name())) {
    fail("its `name`, \"" + name() + "\", must be lower-case letters, digits and dashes, and not a reserved word");
  }
  if (!is_name(description_.class_)) fail("its `class` must be a word such as net or nvlink");
  if (is_auditor() && !audits()) fail("it lists fabrics in `audits`, but has no audit call");
  if (const auto& gpus = description_.gpus) {
    const GpuLibraries& libraries = gpus->libraries;
    if (libraries.runtime != "cuda" && libraries.runtime != "hip")
      fail("its `gpus.libraries.runtime` is \"" + libraries.runtime + "\", but the agent has only cuda and hip");
    if (gpus->devices.empty() || libraries.runtime_files.empty() || libraries.collectives_files.empty())
      fail("its `gpus` needs `devices`, `libraries.runtime_files` and `libraries.collectives_files`");
  }
  if (!description_.benchmark) return;
  if (table_.command == nullptr || table_.read_output == nullptr)
    fail("it has a `benchmark`, and lacks the command or read_output call");
  if (!is_name(description_.benchmark->check) || !description_.benchmark->check.starts_with(name() + "-"))
    fail("its `benchmark.check` must be lower-case letters, digits and dashes, and start with \"" + name() + "-\"");
}

Detection Plugin::detect(const DetectRequest& request) const {
  if (table_.detect == nullptr)
    return {.found = request.requested, .reason = "it has no detection, so it must be named with --fabric"};
  return call<Detection>("detect", table_.detect, encode(request));
}

Workload Plugin::workload(const WorkloadRequest& request) const {
  return table_.workload == nullptr ? Workload() : call<Workload>("workload", table_.workload, encode(request));
}

Assessment Plugin::assess(const Evidence& evidence) const {
  return table_.assess == nullptr ? Assessment() : call<Assessment>("assess", table_.assess, encode(evidence));
}

Examination Plugin::examine(const ExamineRequest& request) const {
  return table_.examine == nullptr ? Examination() : call<Examination>("examine", table_.examine, encode(request));
}

BenchmarkCommand Plugin::command(const CommandRequest& request) const {
  auto command = call<BenchmarkCommand>("command", table_.command, encode(request));
  throw_if_refused(command.refusal);
  const bool runs = std::ranges::count(command.findings, Severity::error, &Finding::severity) == 0;
  if (runs && (command.arguments.empty() || command.ranks < 1))
    fail("its reply to command lacks `arguments` or `ranks`");
  return command;
}

std::vector<BenchmarkTable> Plugin::read_output(const OutputRequest& request) const {
  auto output = call<BenchmarkOutput>("read_output", table_.read_output, encode(request));
  throw_if_refused(output.refusal);
  for (BenchmarkTable& table : output.tables) {
    if (table.ranks < 1) table.ranks.reset();
  }
  return std::move(output.tables);
}

Samples Plugin::samples() const {
  return table_.samples == nullptr ? Samples() : call<Samples>("samples", table_.samples, "{}");
}

PodAdditions Plugin::pod_additions(const PodRequest& request) const {
  return adds_to_pods() ? call<PodAdditions>("pod_additions", table_.pod_additions, encode(request)) : PodAdditions();
}

Audit Plugin::audit(const AuditRequest& request, const ReadInput& read) const {
  return call<Audit>("audit", table_.audit, encode(request), read);
}

template <class Reply>
Reply Plugin::call(const char* what, fabricgate_call function, const std::string& request,
                   const ReadInput& read) const {
  Exchange exchange{.read = read};
  const fabricgate_host host{
      .size = sizeof(fabricgate_host),
      .context = &exchange,
      .write = [](void* context, const char* bytes,
                  std::size_t length) { static_cast<Exchange*>(context)->reply.append(bytes, length); },
      .log = [](void*, const char* bytes, std::size_t length) { log_for_plugin({bytes, length}); },
      .read_input = read_input_for_plugin};
  int status = 0;
  // The ABI forbids exceptions, but a plugin that does not use the SDK's C++ wrapper may still throw one.
  try {
    status = function(request.c_str(), request.size(), &host);
  } catch (const std::exception& error) {
    fail(std::string(what) + " threw: " + error.what());
  } catch (...) {
    fail(std::string(what) + " threw something that is not a std::exception");
  }
  if (exchange.failure) std::rethrow_exception(exchange.failure);
  const std::string& reply = exchange.reply;
  if (status != 0) fail(std::string(what) + " failed: " + reply);
  try {
    return read_reply<Reply>(reply);
  } catch (const DecodeError& error) {
    fail(std::string("its reply to ") + what + " is wrong: " + error.what());
  }
}

void Plugin::fail(const std::string& reason) const {
  throw Error("plugin.failed"_id, path_ + ": " + reason,
              "Remove the file, or get a build of the plugin for this release of fabricgate.");
}

}  // namespace fabricgate::config
