// Tells which switch system wrote a text file. Many systems share words such as `interface` and `mtu` but differ in
// what they mean and leave out, so a file is identified before any of it is read.
#pragma once

#include <string_view>

namespace switch_audit {

enum class Syntax {
  unclear,  // nothing tells the system, so the file is read, but what it lacks is not taken to be off
  sonic,    // SONiC's CLI with queue profiles, or FRR
  enterprise_sonic,
  foreign,  // not read
};

struct Dialect {
  Syntax syntax = Syntax::unclear;
  std::string_view system;  // the name of a foreign system
  std::string_view remedy;  // what its operator can do; empty for the finding's standard remedy
};

Dialect recognise_dialect(std::string_view text);

}  // namespace switch_audit
