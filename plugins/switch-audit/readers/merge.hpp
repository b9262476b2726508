// Joins the files of one switch, in whatever order they come.
#pragma once

#include "readers.hpp"

namespace switch_audit {

// The settings that one file gives for one switch.
struct ConfigPart {
  SwitchConfig config;          // `name` is the hostname in the file, if it has one
  std::string style;            // "config_db", "command lines", "FRR" or "show output"
  bool is_full_config = false;  // a switch may have only one full configuration in each style
  std::vector<Cable> cables;    // add_part() fills in `one.device`, once it knows the switch's name
};

// The QoS settings of the port that the switch's full configuration states, even if only by leaving them out.
Subjects stated_in_full(const SwitchConfig& config, const Port& port);
std::set<Conflict> find_conflicts(const SwitchConfig& one, const SwitchConfig& other);

// Merges the part into its switch. Throws DamagedInput if that switch already has a full configuration in this style.
void add_part(const std::string& path, ConfigPart part, Fabric& fabric);

}  // namespace switch_audit
