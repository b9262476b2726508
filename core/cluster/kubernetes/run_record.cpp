#include "cluster/kubernetes/run_record.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "fabricgate/text.hpp"

namespace fabricgate::cluster::kubernetes {
namespace {

// This margin is added to a run's time limit, to allow for the run's own cleanup and for clock skew.
constexpr std::int64_t margin_seconds = 600;

std::string first_line(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

// Identifies the current boot and PID namespace. A process id is meaningful only within one boot and one namespace.
std::string process_space() {
  std::error_code error;
  return first_line("/proc/sys/kernel/random/boot_id") +
         std::filesystem::read_symlink("/proc/self/ns/pid", error).string();
}

// The start time distinguishes a process from a later one that reuses its id. Empty if the process has ended or is
// hidden.
std::string start_time(const std::string& process) {
  const std::string line = first_line("/proc/" + process + "/stat");
  const std::vector<std::string> fields = split(line.substr(line.rfind(')') + 1), " ");
  return fields.size() > 19 && fields[0] != "Z" ? fields[19] : "";
}

}  // namespace

config::Labels RunRecord::data() const {
  return {{"owner", owner}, {"host", host}, {"seconds", std::to_string(seconds)}, {"kinds", join(kinds, ",")}};
}

RunRecord read_record(const ConfigMap& map) {
  config::Labels data = map.data;
  return {.id = map.labels.at(run_label),
          .owner = data["owner"],
          .host = data["host"],
          .seconds = to_number<std::int64_t>(data["seconds"]).value_or(0),
          .kinds = split(data["kinds"], ",")};
}

std::string own_process() {
  return join(std::vector{process_space(), std::to_string(getpid()), start_time("self")}, " ");
}

std::optional<bool> is_alive(const std::string& process) {
  const std::vector<std::string> parts = split(process, " ");
  if (parts.size() != 3 || parts[0] != process_space()) return std::nullopt;
  const int id = to_number<int>(parts[1]).value_or(0);
  if (id <= 0) return std::nullopt;
  // /proc may hide the processes of other users.
  const bool hidden = kill(id, 0) != 0 && errno == EPERM && start_time(parts[1]).empty();
  return hidden ? std::nullopt : std::optional(start_time(parts[1]) == parts[2]);
}

std::string why_run_is_over(const RunRecord& record, std::optional<bool> owner_alive, std::int64_t age_seconds,
                            const std::vector<Pod>& pods) {
  if (owner_alive.has_value()) return *owner_alive ? "" : "the fabricgate process that started it has ended";
  if (!pods.empty() && std::ranges::all_of(pods, &Pod::ended)) return "all its pods have ended";
  return age_seconds - margin_seconds > record.seconds
             ? "its time limit passed more than " + std::to_string(margin_seconds / 60) + " minutes ago"
             : "";
}

}  // namespace fabricgate::cluster::kubernetes
