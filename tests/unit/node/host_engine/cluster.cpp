#include "cluster.hpp"

#include <algorithm>
#include <thread>

#include "base/error.hpp"
#include "node/engines/host/host_engine.hpp"
#include "support/idle_control.hpp"

#ifdef __SANITIZE_ADDRESS__
// libfabric's tcp provider leaks its record of a connection that is still being set up when the listener closes, and
// gives us no handle to free it. These tests leave such connections on purpose.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libfabric.so";
}
#endif

namespace fabricgate::testing {

class Cluster::RankControl final : public IdleControl {
 public:
  RankControl(Cluster& cluster, int rank, RankRecord& record) : cluster_(cluster), rank_(rank), record_(record) {}

  void publish(const std::string& key, const std::string& text) override {
    const std::lock_guard lock(cluster_.mutex_);
    cluster_.texts_[key] = text;
    cluster_.changed_.notify_all();
  }

  std::string lookup(const std::string& key) override {
    std::unique_lock lock(cluster_.mutex_);
    cluster_.wait(lock, [&] { return cluster_.texts_.contains(key); });
    std::string text = cluster_.texts_[key];
    lock.unlock();
    cluster_.after_lookup(rank_, text);
    return text;
  }

  std::uint64_t minimum(const std::string& key, std::uint64_t value) override {
    std::unique_lock lock(cluster_.mutex_);
    auto& offers = cluster_.offers_[key];
    const auto other = cluster_.other_offers.find(key);
    offers.push_back(other == cluster_.other_offers.end() ? value : std::min(value, other->second));
    cluster_.changed_.notify_all();
    cluster_.wait(lock, [&] { return offers.size() == cluster_.specs.size(); });
    return std::ranges::min(offers);
  }

  void announce(const Identity& identity) override { record_.identity = identity; }
  void reduced(std::uint64_t max_bytes) override { record_.reduced = max_bytes; }
  void connected(const HostLink& link) override { record_.links.push_back(link); }
  void report(const HostReport& report) override { record_.reports.push_back(report); }
  void measured(const Measurement& measurement) override {
    record_.measurements.push_back(measurement);
    cluster_.after_measurement(rank_);
  }
  bool stop_requested() const override { return cluster_.stopped_; }

 private:
  Cluster& cluster_;
  int rank_;
  RankRecord& record_;
};

Cluster::Cluster(int ranks, const std::string& provider, std::uint64_t min_bytes, std::uint64_t max_bytes) {
  for (int rank = 0; rank < ranks; ++rank) {
    specs.push_back({.rank = rank,
                     .ranks = ranks,
                     .local_rank = rank,
                     .local_ranks = ranks,
                     .sweep = {.min_bytes = min_bytes, .max_bytes = max_bytes, .warmup = 1, .iterations = 2},
                     .hang_seconds = 60,
                     .provider = provider,
                     .nics = {{.name = "lo", .interface = "lo", .address = "127.0.0.1"}},
                     .secret = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff"});
  }
}

std::vector<RankRecord> Cluster::run() {
  std::vector<RankRecord> records(specs.size());
  const auto run_rank = [this](const RankSpec& spec, RankRecord& record) {
    RankControl control(*this, spec.rank, record);
    try {
      node::run_host_rank(spec, control);
    } catch (const Error& error) {
      record.error_id = error.id();
      record.error_message = error.what();
    }
    const std::lock_guard lock(mutex_);
    ++ended_;
    changed_.notify_all();
  };
  std::vector<std::thread> threads;
  threads.reserve(specs.size());
  for (std::size_t rank = 0; rank < specs.size(); ++rank) {
    threads.emplace_back(run_rank, std::cref(specs[rank]), std::ref(records[rank]));
  }
  for (std::thread& thread : threads) thread.join();
  return records;
}

void Cluster::wait_until_ended(int ranks) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ended_ >= ranks; });
}

// Like the core, stops the ranks that are waiting for a rank that has already ended.
void Cluster::wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready) {
  changed_.wait(lock, [&] { return ready() || ended_ > 0; });
  if (!ready()) throw Error("rank.stopped", "another rank has ended");
}

}  // namespace fabricgate::testing
