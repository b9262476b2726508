#include "plugin/plugin.hpp"

#include <cstring>

#include "base/error.hpp"
#include "fabricgate/json.hpp"

namespace fabricgate {
namespace {

bool is_name(const std::string& name) {
  return !name.empty() && name.front() != '-' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

// The words that results use for what is not one plugin's fabric.
bool is_reserved(const std::string& name) {
  return name == "auto" || name == "intranode" || name == "mixed" || name == "other" || name == "unknown";
}

struct Exchange {
  const ReadInput& read;
  std::string reply;
  std::exception_ptr failure;  // held here, since no exception may cross the plugin's frames
};

const char* lend_input(void* context, std::size_t index, std::size_t* length) {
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

}  // namespace

Plugin::Plugin(const fabricgate_plugin& table, std::string path, std::shared_ptr<void> library)
    : path_(std::move(path)), library_(std::move(library)) {
  if (table.size < offsetof(fabricgate_plugin, detect)) fail("its table is too small to be a plugin's");
  if (table.abi_version > FABRICGATE_ABI_VERSION) {
    fail("it needs plugin ABI " + std::to_string(table.abi_version) + ", and this fabricgate has " +
         std::to_string(FABRICGATE_ABI_VERSION));
  }
  // An older table is shorter, and the calls that it lacks stay null.
  std::memcpy(&table_, &table, std::min<std::size_t>(table.size, sizeof(table_)));
  if (table_.describe == nullptr) fail("it has no describe call");
  description_ = call<Description>("describe", table_.describe, "{}");
  if (!is_name(name()) || is_reserved(name())) {
    fail("its `name`, \"" + name() + "\", must be lower-case letters, digits and dashes, and no reserved word");
  }
  if (!is_name(description_.class_)) fail("its `class` must be a word such as net or nvlink");
}

Detection Plugin::detect(const DetectRequest& request) const {
  if (table_.detect == nullptr)
    return {.found = request.requested, .reason = "it has no detection, so it must be named"};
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

Audit Plugin::audit(const AuditRequest& request, const ReadInput& read) const {
  return call<Audit>("audit", table_.audit, encode(request), read);
}

template <class Reply>
Reply Plugin::call(const char* what, fabricgate_call function, const std::string& request,
                   const ReadInput& read) const {
  Exchange exchange{read};
  const fabricgate_host host{
      .size = sizeof(fabricgate_host),
      .context = &exchange,
      .write = [](void* context, const char* bytes,
                  std::size_t length) { static_cast<Exchange*>(context)->reply.append(bytes, length); },
      .log = [](void*, const char* bytes, std::size_t length) { log_for_plugin({bytes, length}); },
      .read_input = lend_input};
  const int status = function(request.c_str(), request.size(), &host);
  if (exchange.failure) std::rethrow_exception(exchange.failure);
  const std::string& reply = exchange.reply;
  if (status != 0) fail(std::string(what) + " failed: " + reply);
  try {
    return decode<Reply>(reply);
  } catch (const DecodeError& error) {
    fail(std::string("its reply to ") + what + " is wrong: " + error.what());
  }
}

void Plugin::fail(const std::string& reason) const {
  throw Error("plugin.failed", path_ + ": " + reason, "Remove the file, or get a build of it that suits this release.");
}

}  // namespace fabricgate
