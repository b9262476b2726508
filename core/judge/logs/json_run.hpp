#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fabricgate::judge {

// Whether `start` is the beginning of the JSON that nccl-tests writes with -J.
bool is_json_run(std::string_view start);

// Converts nccl-tests' JSON output to the text that nccl-tests would have printed. A truncated document is converted as
// far as it goes. The `env` field is skipped, because it may hold the job's secrets.
std::string json_run_as_text(std::string_view document);

// Extracts the text from one line of a container runtime's JSON log. Null if the line is not in that format.
std::optional<std::string> unwrap_container_line(std::string_view line);

}  // namespace fabricgate::judge
