// Runs each rank as a thread of the test, with a shared in-memory store in place of the core.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>

#include "node/engines/control.hpp"

namespace fabricgate::testing {

struct RankRecord {
  Identity identity;
  std::optional<std::uint64_t> reduced;
  std::vector<HostLink> links;
  std::vector<Measurement> measurements;
  std::vector<HostReport> reports;
  std::string error_id;
  std::string error_message;
};

class Cluster {
 public:
  // Sets up ranks on loopback, with few iterations. Change `specs` and the hooks before calling `run`.
  Cluster(int ranks, const std::string& provider, std::uint64_t min_bytes, std::uint64_t max_bytes);

  std::vector<RankRecord> run();
  void stop() { stopped_ = true; }
  void wait_until_ended(int ranks);

  std::vector<RankSpec> specs;
  // Hooks, each called on the rank's own thread.
  std::function<void(int rank)> after_measurement = [](int) {};
  std::function<void(int rank, const std::string& text)> after_lookup = [](int, const std::string&) {};
  // Values that a simulated rank on another node passes to `minimum`.
  std::map<std::string, std::uint64_t> other_offers;

 private:
  class RankControl;

  void wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::vector<std::uint64_t>> offers_;
  int ended_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace fabricgate::testing
