// Reads SONiC's config_db tables.
#pragma once

#include "json_tables.hpp"
#include "merge.hpp"

namespace switch_audit {

using DbTables = decltype(JsonTables::tables);

// The tables that read_config_db() understands.
const std::vector<std::string_view>& config_db_tables();
ConfigPart read_config_db(const DbTables& tables, const std::string& path, Budget& budget);

}  // namespace switch_audit
