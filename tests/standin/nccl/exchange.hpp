// How ranks meet and sum: through one mapped file, so that they need share only a folder.
#pragma once

#include <nccl.h>

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace standin {

// What a rank tells the others about itself.
struct Member {
  std::uint64_t host = 0;
  std::uint64_t bus_id = 0;
  int device = 0;
  bool has_nvlink_fabric = false;
  bool needs_ring = false;
  bool is_paced = false;
};

ncclUniqueId new_unique_id();

// Its members throw Failure, with ncclRemoteError if a peer has left.
class Exchange {
 public:
  // Returns once every rank has come. By then the file has no name, so no later death leaves it behind.
  Exchange(const ncclUniqueId& id, int rank, int ranks, const Member& self);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  std::vector<Member> members() const;
  void barrier();
  void sum(const float* input, float* output, std::size_t count);

  // Ends this rank's waits and tells its peers. Safe from any thread.
  void leave();
  bool has_left() const { return left_; }

 private:
  struct Header;
  struct Seat;

  void open_file(const std::string& path);
  void take_seat(const Member& self);
  void close_file();
  int departed_peer() const;
  void sum_own_share(std::size_t count);

  int rank_;
  int ranks_;
  int file_ = -1;
  Header* header_ = nullptr;
  std::span<Seat> seats_;
  std::atomic<bool> left_ = false;
};

}  // namespace standin
