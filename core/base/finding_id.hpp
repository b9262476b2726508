// Write each finding id as "speed.below-floor"_id. An id that the catalogues in configs/ lack fails the build.
#pragma once

#include <cstddef>
#include <string_view>

namespace fabricgate::inline base {

// The build takes these from configs/findings.yaml and configs/diagnoses.yaml.
inline constexpr std::string_view known_finding_ids[] = {
#include "finding_ids.inc"
};

// Never defined: the compiler's error names this function, which says what is wrong.
void finding_id_is_not_in_configs_findings_yaml();

consteval const char* operator""_id(const char* id, std::size_t size) {
  for (const std::string_view& known : known_finding_ids) {
    if (known.size() == size && known == id) return id;
  }
  finding_id_is_not_in_configs_findings_yaml();
  return id;
}

}  // namespace fabricgate::inline base
