#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fabricgate::judge {

// Whether a file that starts so is what nccl-tests writes with -J.
bool is_json_run(std::string_view start);

// That run as nccl-tests would have printed it. A document that is cut short gives what it has. Its `env`, which holds
// the job's secrets, is never read.
std::string json_run_as_text(std::string_view document);

// The text in a line of a container runtime's JSON log.
std::optional<std::string> unwrap_container_line(std::string_view line);

}  // namespace fabricgate::judge
