#include "base/install.hpp"

#include <sys/random.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.hpp"

namespace fabricgate::inline base {

std::string version() {
  return FABRICGATE_VERSION;
}

std::string own_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::string installed(const std::string& relative) {
  return std::filesystem::path(own_program()).parent_path().parent_path() / relative;
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void allow_many_files() {
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 1U << 18U));
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

std::string random_hex(int bytes) {
  std::string raw(static_cast<std::size_t>(bytes), '\0');
  if (getrandom(raw.data(), raw.size(), 0) != bytes) throw Error("setup.random"_id, "the kernel gave no random bytes");
  std::string hex;
  for (const char byte : raw) {
    for (const unsigned shift : {4U, 0U}) hex += "0123456789abcdef"[(static_cast<unsigned char>(byte) >> shift) & 15U];
  }
  return hex;
}

}  // namespace fabricgate::inline base
