// The running program, and the files installed with it. They are found beside it, so an install can be moved.
#pragma once

#include <string>

namespace fabricgate::inline base {

std::string version();
std::string own_program();
// As in installed("share/fabricgate").
std::string installed(const std::string& relative);

std::string host_name();
// Empty when it is not set.
std::string environment_value(const char* name);
// Each node takes up to three descriptors, and the usual soft limit is 1024.
void allow_many_files();
// From the kernel's generator, so fit for secrets.
std::string random_hex(int bytes);

}  // namespace fabricgate::inline base
