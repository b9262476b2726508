// Ranks synchronize and move data through one memory-mapped file, so all that they need to share is a folder.
#pragma once

#include <nccl.h>

#include <atomic>
#include <span>
#include <string>
#include <vector>

#include "nccl/member.hpp"
#include "nccl/operation.hpp"

namespace standin {

ncclUniqueId new_unique_id();

// The methods throw Failure. Its result is ncclRemoteError if a peer has left.
class Exchange {
 public:
  // Returns once every rank has joined. The file is unlinked by then, so a later crash does not leave it behind.
  Exchange(const ncclUniqueId& id, int rank, int ranks);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  // Publishes this rank's Member, waits for the other ranks, and returns every rank's Member.
  std::vector<Member> gather(const Member& self);
  void barrier();
  // A group waits only for the peers that it names.
  void run(const Operation& operation);

  // Ends this rank's waits and tells its peers. Safe from any thread.
  void leave();
  bool has_left() const { return left_; }

 private:
  struct Header;
  struct Slot;

  void open_file(const std::string& path);
  void claim_slot();
  void close_file();
  bool has_departed(int peer) const;
  int departed_peer() const;
  void publish(const float* chunk, std::size_t length, const Operation& operation);
  void sum(const float* input, float* output, const Operation& operation);
  void gather_blocks(const Operation& operation);
  void pass_messages(const Operation& operation);
  void announce_mail();
  void await_mail(std::uint32_t seen, const std::vector<int>& peers);
  void sum_own_share(std::size_t count);

  int rank_;
  int ranks_;
  int file_ = -1;
  Header* header_ = nullptr;
  std::span<Slot> slots_;
  std::atomic<bool> left_ = false;
};

}  // namespace standin
