// Joins the files of one switch, in whatever order they come.
#pragma once

#include "readers.hpp"

namespace switch_audit {

// What one file says of one switch.
struct ConfigPart {
  SwitchConfig config;          // its name is the one that the file states, if any
  std::string style;            // "config_db", "command lines", "FRR" or "show output"
  bool is_full_config = false;  // a switch has only one such file in each style
  std::vector<Cable> cables;    // the device of each one's first end is left for add_part()
};

// Throws Damage for a second whole configuration of a switch.
void add_part(const std::string& path, ConfigPart part, Fabric& fabric);

}  // namespace switch_audit
