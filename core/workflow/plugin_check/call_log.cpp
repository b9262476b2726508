#include "workflow/plugin_check/call_log.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace fabricgate::workflow::conformance {
namespace {

struct Slot {
  const char* name;
  fabricgate_call fabricgate_plugin::* call;
};

constexpr std::array<Slot, 10> slots{{{"describe", &fabricgate_plugin::describe},
                                      {"detect", &fabricgate_plugin::detect},
                                      {"workload", &fabricgate_plugin::workload},
                                      {"assess", &fabricgate_plugin::assess},
                                      {"examine", &fabricgate_plugin::examine},
                                      {"audit", &fabricgate_plugin::audit},
                                      {"command", &fabricgate_plugin::command},
                                      {"read_output", &fabricgate_plugin::read_output},
                                      {"samples", &fabricgate_plugin::samples},
                                      {"pod_additions", &fabricgate_plugin::pod_additions}}};
static_assert(offsetof(fabricgate_plugin, describe) + slots.size() * sizeof(fabricgate_call) ==
                  sizeof(fabricgate_plugin),
              "add the ABI's new call to `slots`");

// This is global, because the ABI's calls have no context pointer.
struct Wrapped {
  fabricgate_plugin table{};
  CallLog* log = nullptr;
};

Wrapped& wrapped() {
  static Wrapped one;
  return one;
}

struct Answer {
  int status = 0;
  std::string reply;
  bool operator==(const Answer&) const = default;
};

Answer ask(fabricgate_call call, const char* request, std::size_t length) {
  Answer answer;
  const fabricgate_host host{.size = sizeof(fabricgate_host),
                             .context = &answer.reply,
                             .write = [](void* reply, const char* bytes,
                                         std::size_t size) { static_cast<std::string*>(reply)->append(bytes, size); },
                             .log = [](void*, const char*, std::size_t) {},
                             .read_input = [](void*, std::size_t, std::size_t*) -> const char* { return nullptr; }};
  answer.status = call(request, length, &host);
  return answer;
}

int ask_twice(const Slot& slot, const char* request, std::size_t length, const fabricgate_host* host) {
  CallLog& log = *wrapped().log;
  const fabricgate_call call = wrapped().table.*slot.call;
  log.on_enter(slot.name);
  const Answer first = ask(call, request, length);
  if (ask(call, request, length) != first) log.unstable.insert(slot.name);
  log.replies[slot.name] = first.reply;
  log.on_enter("");
  host->write(host->context, first.reply.data(), first.reply.size());
  return first.status;
}

template <std::size_t index>
void interpose(fabricgate_plugin& table) {
  if (table.*slots[index].call != nullptr) {
    table.*slots[index].call = [](const char* request, std::size_t length, const fabricgate_host* host) {
      return ask_twice(slots[index], request, length, host);
    };
  }
  if constexpr (index + 1 < slots.size()) interpose<index + 1>(table);
}

}  // namespace

fabricgate_plugin logging_table(const fabricgate_plugin& table, CallLog& log) {
  wrapped() = {.log = &log};
  std::memcpy(&wrapped().table, &table, std::min<std::size_t>(table.size, sizeof(table)));
  fabricgate_plugin outer = wrapped().table;
  interpose<0>(outer);
  return outer;
}

std::vector<std::string> implemented_calls(const fabricgate_plugin& table) {
  std::vector<std::string> names;
  for (const Slot& slot : slots) {
    if (table.*slot.call != nullptr) names.emplace_back(slot.name);
  }
  return names;
}

}  // namespace fabricgate::workflow::conformance
