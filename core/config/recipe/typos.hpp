// AICR keeps adding to its format, so unknown keys and checks are allowed. These functions catch the typos that would
// otherwise switch off a check or a floor unnoticed.
#pragma once

#include "base/text/yaml_file.hpp"
#include "model/checks.hpp"

namespace fabricgate::config {

// Whether the name is one of our checks, or probably a misspelling of one.
bool resembles_our_check(std::string_view name);

// Throws for a key that is misspelt or at the wrong level, and for an unknown key with one of our checks under it.
// Returns the remaining unknown keys, each with its file and line.
std::vector<std::string> check_keys(const Yaml& map, const std::vector<std::string>& known);

// Throws if one of our checks is named in a part of the file where it would have no effect.
void refuse_stray_checks(const Yaml& part);

}  // namespace fabricgate::config
