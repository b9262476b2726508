// Writes a log in NCCL 2.28's format, obeying NCCL_DEBUG, NCCL_DEBUG_SUBSYS and NCCL_DEBUG_FILE.
#pragma once

#include <nccl.h>

#include <string>

namespace standin {

// `subsystems` is a list such as "INIT,NET". The line prints if any of them is on.
[[gnu::format(printf, 2, 3)]] void info(const char* subsystems, const char* format, ...);
// `where` is a file and line in NCCL.
[[gnu::format(printf, 2, 3)]] void warn(const char* where, const char* format, ...);

void log_version();
void set_logged_device(int device);
void silence_log();
const char* last_warning();

// Thrown to end an API call with this result.
struct Failure {
  ncclResult_t result;
};

template <class Call>
ncclResult_t result_of(Call call) {
  try {
    call();
    return ncclSuccess;
  } catch (const Failure& failure) {
    return failure.result;
  }
}

[[noreturn]] void fail(ncclResult_t result, const char* where, const std::string& warning);

}  // namespace standin
