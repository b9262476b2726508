// Write each finding id as "speed.below-floor"_id. The build fails if the id is not in a catalogue in configs/.
#pragma once

#include <cstddef>
#include <string_view>

namespace fabricgate::inline base {

// The build generates this list from configs/findings.yaml and configs/diagnoses.yaml.
inline constexpr std::string_view known_finding_ids[] = {
#include "finding_ids.inc"
};

// This function is never defined. It exists so that the compiler's error for an unknown id shows this name.
void finding_id_is_not_in_configs_findings_yaml();

consteval const char* operator""_id(const char* id, std::size_t size) {
  for (const std::string_view& known : known_finding_ids) {
    if (known.size() == size && known == id) return id;
  }
  finding_id_is_not_in_configs_findings_yaml();
  return id;
}

}  // namespace fabricgate::inline base
