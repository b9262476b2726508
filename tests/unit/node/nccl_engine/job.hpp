// Runs the engine's ranks as real processes, which communicate through files in a temporary folder.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>

#include "model/protocol/rank.hpp"

namespace fabricgate::test {

using Env = std::map<std::string, std::string>;

struct Outcome {
  std::string error;  // an id, "killed", or empty
  std::string message;
  std::string identity;
  std::uint64_t reduced = 0;
  std::vector<Measurement> rows;
  std::string log;
};

class Job {
 public:
  Job();
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  // Writes a file into the captured tree that all the hosts share.
  void stage(const std::string& path, const std::string& text) const;
  void stage_link(const std::string& path, const std::string& target) const;
  std::vector<Outcome> run() const;
  // Runs `probe` in a child process that has the job's libraries and environment, and returns its result.
  std::string in_child(const std::function<std::string()>& probe) const;
  bool left_files_behind() const;
  const std::filesystem::path& folder() const { return folder_; }

  int hosts = 2;
  RankSpec spec{.engine = Engine::nccl,
                .sweep = {.min_bytes = 1024, .max_bytes = 16384, .factor = 4, .warmup = 3, .iterations = 5},
                .hang_seconds = 30};
  Env env = {{"STANDIN_GPUS", "2"}, {"NCCL_DEBUG", "INFO"}, {"NCCL_DEBUG_SUBSYS", "INIT,NET,TUNING"}};
  std::map<int, Env> env_of_rank;
  std::vector<std::string> libraries = {STANDIN_CUDA, STANDIN_NCCL};
  double stop_after_seconds = 60;

 private:
  pid_t start(int rank, const std::function<void()>& work) const;

  std::filesystem::path folder_;
};

}  // namespace fabricgate::test
