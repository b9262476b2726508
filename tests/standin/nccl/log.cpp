#include "nccl/log.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <ctime>
#include <mutex>

#include "fabricgate/text.hpp"
#include "nccl/settings.hpp"
#include "staging.hpp"

namespace standin {
namespace {

using namespace fabricgate;
using Line = std::array<char, 1024>;

enum class Level { none, version, warn, info };

Level level_asked() {
  const std::string name = lower(setting("NCCL_DEBUG"));
  if (name == "info" || name == "trace") return Level::info;
  if (name == "warn") return Level::warn;
  return name == "version" ? Level::version : Level::none;
}

struct Log {
  Log() {
    std::string list = lower(setting("NCCL_DEBUG_SUBSYS"));
    if (list.empty()) list = "init,bootstrap,env";
    excluding = list.starts_with('^');
    subsystems = split(list, "^,");
    const std::string path = file_name();
    if (level < Level::warn || path.empty()) return;
    if (FILE* opened = std::fopen(path.c_str(), "we")) {
      setlinebuf(opened);
      file = opened;
    }
  }

  std::string file_name() const {
    const std::string pattern = setting("NCCL_DEBUG_FILE");
    std::string name;
    for (std::size_t index = 0; index < pattern.size(); ++index) {
      if (pattern[index] != '%') {
        name += pattern[index];
        continue;
      }
      const char key = pattern[++index];
      name += key == 'h' ? host : key == 'p' ? std::to_string(getpid()) : "%";
    }
    return name;
  }

  bool shows(const char* wanted) const {
    return level == Level::info && std::ranges::any_of(split(lower(wanted), ","), [this](const std::string& name) {
             return (has(subsystems, name) || has(subsystems, "all")) != excluding;
           });
  }

  // Like NCCL, it does not flush stdout.
  void print(const char* lead, const std::string& kind, const Line& text) const {
    std::fprintf(file, "%s%s:%d:%d [%d] %s %s\n", lead, host.c_str(), getpid(), gettid(), device.load(), kind.c_str(),
                 text.data());
  }

  std::atomic<Level> level = level_asked();
  std::atomic<int> device = 0;
  std::string host = host_name().substr(0, host_name().find('.'));
  std::vector<std::string> subsystems;
  bool excluding = false;
  FILE* file = stdout;
  std::mutex warning_mutex;
  Line warning{};
};

Log& the_log() {
  static auto* const only = new Log;
  return *only;
}

}  // namespace

void info(const char* subsystems, const char* format, ...) {
  if (!the_log().shows(subsystems)) return;
  Line text{};
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size(), format, arguments);
  va_end(arguments);
  the_log().print("", "NCCL INFO", text);
}

void warn(const char* where, const char* format, ...) {
  Log& log = the_log();
  const std::lock_guard lock(log.warning_mutex);
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(log.warning.data(), log.warning.size(), format, arguments);
  va_end(arguments);
  if (log.level < Level::warn) return;
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "\n[%F %T] ", localtime_r(&now, &local));
  log.print(stamp.data(), std::string(where) + " NCCL WARN", log.warning);
}

void log_version() {
  const Line version = is_rocm()
                           ? Line{"RCCL version : 2.28.9-HEAD:0000000\nHIP version  : 7.0.51831\nROCm version : 7.0.2"}
                           : Line{"NCCL version 2.28.9+cuda13.0"};
  if (the_log().level == Level::info) {
    the_log().print("", "NCCL INFO", version);
  } else if (the_log().level != Level::none) {
    std::fprintf(the_log().file, "%s\n", version.data());
  }
}

void set_logged_device(int device) {
  the_log().device = device;
}

void silence_log() {
  the_log().level = Level::none;
}

const char* last_warning() {
  return the_log().warning.data();
}

void fail(ncclResult_t result, const char* where, const std::string& warning) {
  warn(where, "%s", warning.c_str());
  throw Failure{result};
}

}  // namespace standin
