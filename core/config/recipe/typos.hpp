// AICR's format grows, so an unknown key or check is let through. These rules keep a typo from dropping a gate.
#pragma once

#include "base/text/yaml_file.hpp"
#include "model/checks.hpp"

namespace fabricgate::config {

// Whether the name is one of our checks, or a likely slip for one.
bool resembles_our_check(std::string_view name);

// Refuses a key that is misspelt or at the wrong level, or that hides one of our checks.
// Returns the other keys that are not among the known ones, each with its place.
std::vector<std::string> vet_keys(const Yaml& map, const std::vector<std::string>& known);

// Refuses a mention of one of our checks in a part of the file that gates nothing.
void refuse_stray_checks(const Yaml& part);

}  // namespace fabricgate::config
