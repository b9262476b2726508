#pragma once

#include "base/text/yaml_file.hpp"
#include "model/link_rules.hpp"

namespace fabricgate::config {

// Adds the `links` section of a reference file. What `rules` already has under the same name stays.
void read_link_rules(const Yaml& section, LinkRules& rules);

}  // namespace fabricgate::config
