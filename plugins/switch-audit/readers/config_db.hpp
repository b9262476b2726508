// Reads SONiC's config_db tables. They arrive as plain strings, so this code needs no JSON library.
#pragma once

#include "merge.hpp"

namespace switch_audit {

struct DbEntry {
  std::string key;
  // Numbers and booleans become text, and lists are joined with commas. A nested value is null.
  std::map<std::string, std::optional<std::string>, std::less<>> fields;
};

using DbTables = std::map<std::string, std::vector<DbEntry>, std::less<>>;

// The tables that read_config_db() understands.
const std::vector<std::string_view>& config_db_tables();
ConfigPart read_config_db(const DbTables& tables, const std::string& path);

}  // namespace switch_audit
