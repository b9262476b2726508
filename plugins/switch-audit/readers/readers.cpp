#include "readers.hpp"

namespace switch_audit {

ReadResult read_input(const Input& input, Fabric& fabric) {
  for (const auto reader : {read_lldp, read_json_file, read_cable_plan, read_command_lines}) {
    if (const auto reading = reader(input, fabric)) return *reading;
  }
  return {};
}

}  // namespace switch_audit
