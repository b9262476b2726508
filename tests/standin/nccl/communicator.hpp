#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "nccl/deferred_call.hpp"
#include "nccl/exchange.hpp"
#include "nccl/faults.hpp"
#include "nccl/routes.hpp"

namespace standin {

// One rank of a communicator, with the faults that the environment gives it.
class Communicator : public std::enable_shared_from_this<Communicator> {
 public:
  // All but `abort` throw Failure.
  Communicator(const ncclUniqueId& id, int rank, int ranks);

  int rank() const { return rank_; }
  int ranks() const { return ranks_; }
  bool is_blocking() const { return is_blocking_; }

  void require_ready() const;
  void queue(const Operation& operation, cudaStream_t stream);
  ncclResult_t state();
  void destroy();
  void abort();

 private:
  bool is_slowed() const;
  void launch(const Operation& operation, cudaStream_t stream);
  void log_stage(const ncclUniqueId& id, const char* stage) const;
  void log_end(const char* how) const;
  void run(const Operation& operation);
  void move_data(Operation operation);
  void throttle(std::chrono::steady_clock::time_point start, const Operation& operation);
  bool fault_fires(const std::string& kind, std::size_t count) const;
  void inject_faults(std::size_t count) const;

  int rank_;
  int ranks_;
  Faults faults_;
  Member self_;
  std::optional<Exchange> exchange_;
  std::optional<Routes> routes_;
  std::atomic<ncclResult_t> state_ = ncclSuccess;
  bool is_blocking_;
  cudaStream_t last_stream_ = nullptr;
  bool is_throttled_ = false;  // whether any rank has STANDIN_BUSBW set
  double busbw_gbs_ = 0;
  std::size_t first_count_ = 0;
  std::size_t faulty_count_ = 0;
  DeferredCall last_call_;  // declared last and so destroyed first, because its work uses the other members
};

// Logs the settings and returns the bootstrap interface. Only the first call in a process does the work.
const std::string& start_library();

}  // namespace standin
