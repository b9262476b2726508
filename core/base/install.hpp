// The running program and its installed files. Paths are relative to the program, so an install can be moved.
#pragma once

#include <string>

namespace fabricgate::inline base {

std::string version();
std::string own_program();
// A path under the install prefix, as in installed("share/fabricgate").
std::string installed(const std::string& relative);

std::string host_name();
// Empty if the variable is not set.
std::string environment_value(const char* name);
// Raises the limit on open files. Each node needs up to three descriptors, and the usual soft limit is 1024.
void allow_many_files();
// Uses the kernel's random generator, so the result is safe to use as a secret.
std::string random_hex(int bytes);

}  // namespace fabricgate::inline base
