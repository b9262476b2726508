#include "nccl/exchange.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <filesystem>
#include <random>

#include "nccl/log.hpp"
#include "staging.hpp"

namespace standin {
namespace {

constexpr std::size_t chunk_floats = std::size_t{1} << 16U;
constexpr std::string_view file_prefix = "nccl-standin-";

std::string path_in(const ncclUniqueId& id) {
  const std::filesystem::path carried(std::string(id.internal, strnlen(id.internal, sizeof id.internal)));
  if (!carried.filename().string().starts_with(file_prefix)) {
    fail(ncclInvalidArgument, "bootstrap.cc:648", "The unique id did not come from ncclGetUniqueId");
  }
  const std::string folder = env("STANDIN_DIR");
  return folder.empty() ? carried : folder / carried.filename();
}

// Each live rank holds a lock on one byte of the file. Unlike a pid, the lock is visible from other namespaces.
struct flock slot_lock(short type, int rank) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = rank, .l_len = 1};
}

}  // namespace

struct Exchange::Header {
  std::atomic<int> ranks;
  std::atomic<int> arrived;
  std::atomic<std::uint32_t> barriers_passed;
  alignas(64) std::array<float, chunk_floats> sums;
};

struct Exchange::Slot {
  std::atomic<bool> taken;
  Member member;
  std::size_t count;
  alignas(64) std::array<float, chunk_floats> input;
};

ncclUniqueId new_unique_id() {
  std::string folder = env("STANDIN_DIR");
  if (folder.empty()) folder = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
  std::random_device random;
  const std::string name = std::string(file_prefix) + std::to_string(random()) + std::to_string(random());
  ncclUniqueId id{};
  // If the path is too long for the id, the id holds only the file name, and every rank needs STANDIN_DIR set.
  const std::string path = folder + "/" + name;
  (path.size() < sizeof id.internal ? path : name).copy(id.internal, sizeof id.internal);
  return id;
}

Exchange::Exchange(const ncclUniqueId& id, int rank, int ranks) : rank_(rank), ranks_(ranks) {
  const std::string path = path_in(id);
  try {
    open_file(path);
    claim_slot();
    barrier();
  } catch (const Failure&) {
    unlink(path.c_str());
    close_file();
    throw;
  }
  unlink(path.c_str());
}

Exchange::~Exchange() {
  close_file();
}

void Exchange::open_file(const std::string& path) {
  const std::size_t bytes = sizeof(Header) + ranks_ * sizeof(Slot);
  file_ = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  const int error = file_ < 0 ? errno : posix_fallocate(file_, 0, static_cast<off_t>(bytes));
  void* mapped = error == 0 ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0) : MAP_FAILED;
  if (mapped == MAP_FAILED) {
    fail(ncclSystemError, "misc/shmutils.cc:88",
         "Error while creating shared memory segment " + path + " (size " + std::to_string(bytes) +
             "), error: " + std::strerror(error == 0 ? errno : error));
  }
  header_ = static_cast<Header*>(mapped);
  slots_ = {reinterpret_cast<Slot*>(header_ + 1), static_cast<std::size_t>(ranks_)};
}

void Exchange::claim_slot() {
  int agreed = 0;
  if (!header_->ranks.compare_exchange_strong(agreed, ranks_) && agreed != ranks_) {
    fail(ncclInvalidUsage, "bootstrap.cc:301", "Bootstrap Root : mismatch in rank count from procs");
  }
  auto lock = slot_lock(F_WRLCK, rank_);
  if (fcntl(file_, F_OFD_SETLK, &lock) != 0 || slots_[rank_].taken.exchange(true)) {
    fail(ncclInvalidUsage, "bootstrap.cc:308",
         "Bootstrap Root : rank " + std::to_string(rank_) + " has already checked in");
  }
}

void Exchange::close_file() {
  if (header_ != nullptr) munmap(header_, sizeof(Header) + slots_.size_bytes());
  if (file_ >= 0) close(file_);
}

std::vector<Member> Exchange::gather(const Member& self) {
  slots_[rank_].member = self;
  barrier();
  std::vector<Member> members;
  for (const Slot& slot : slots_) members.push_back(slot.member);
  return members;
}

void Exchange::leave() {
  left_ = true;
  auto lock = slot_lock(F_UNLCK, rank_);
  fcntl(file_, F_OFD_SETLK, &lock);
}

int Exchange::departed_peer() const {
  for (int peer = 0; peer < ranks_; ++peer) {
    if (peer == rank_ || !slots_[peer].taken) continue;
    auto lock = slot_lock(F_WRLCK, peer);
    if (fcntl(file_, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK) return peer;
  }
  return -1;
}

void Exchange::barrier() {
  auto& passed = header_->barriers_passed;
  const std::uint32_t before = passed;
  if (++header_->arrived == ranks_) {
    header_->arrived = 0;
    ++passed;
    syscall(SYS_futex, &passed, FUTEX_WAKE, INT_MAX);
    return;
  }
  while (true) {
    const timespec poll_interval{.tv_nsec = 50'000'000};
    syscall(SYS_futex, &passed, FUTEX_WAIT, before, &poll_interval);
    if (passed != before) return;
    if (left_) throw Failure{ncclInternalError};
    // It is not an error if the peer completed this barrier before it left.
    if (const int peer = departed_peer(); peer >= 0 && passed == before) {
      fail(ncclRemoteError, "misc/socket.cc:64",
           "socketProgress: Connection closed by remote peer localhost<" + std::to_string(40000 + peer) + ">");
    }
  }
}

void Exchange::sum(const float* input, float* output, std::size_t count) {
  for (std::size_t done = 0; done < count; done += chunk_floats) {
    const std::size_t length = std::min(chunk_floats, count - done);
    slots_[rank_].count = count;
    std::copy_n(input + done, length, slots_[rank_].input.begin());
    barrier();
    if (std::ranges::any_of(slots_, [count](const Slot& slot) { return slot.count != count; })) {
      fail(ncclInvalidUsage, "transport/net_socket.cc:561", "The ranks called AllReduce with different counts");
    }
    sum_own_share(length);
    barrier();
    std::copy_n(header_->sums.begin(), length, output + done);
  }
}

void Exchange::sum_own_share(std::size_t count) {
  const std::size_t first = count * rank_ / ranks_;
  const std::size_t end = count * (rank_ + 1) / ranks_;
  float* const sums = header_->sums.data();
  std::fill(sums + first, sums + end, 0.0F);
  for (const Slot& slot : slots_) {
    for (std::size_t index = first; index < end; ++index) sums[index] += slot.input[index];
  }
}

}  // namespace standin
