// Reads the tables of GPUs, NICs and platforms in configs/reference.
#pragma once

#include <map>

#include "config/recipe/expectation.hpp"
#include "fabricgate/facts.hpp"

namespace fabricgate::config {

// Entries in `own_files` take precedence over those in `folder`. Throws Error, naming the file and line.
References read_references(const std::string& folder, const std::vector<std::string>& own_files = {});

}  // namespace fabricgate::config
