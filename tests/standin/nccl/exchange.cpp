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

#include "fabricgate/text.hpp"
#include "nccl/log.hpp"
#include "staging.hpp"

namespace standin {
namespace {

constexpr std::size_t chunk_floats = std::size_t{1} << 16U;
constexpr std::string_view file_prefix = "nccl-standin-";
constexpr timespec poll_interval{.tv_nsec = 50'000'000};

[[noreturn]] void lose_peer(int peer) {
  fail(ncclRemoteError, "misc/socket.cc:64",
       "socketProgress: Connection closed by remote peer localhost<" + std::to_string(40000 + peer) + ">");
}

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
  std::atomic<std::uint32_t> mail;  // goes up whenever a chunk is offered or taken
  alignas(64) std::array<float, chunk_floats> sums;
};

struct Exchange::Slot {
  std::atomic<bool> taken;
  Member member;
  Call call;
  std::size_t count;
  std::atomic<int> addressee;  // 1 + the rank that `input` is offered to, or 0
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

bool Exchange::has_departed(int peer) const {
  auto lock = slot_lock(F_WRLCK, peer);
  return peer != rank_ && slots_[peer].taken && fcntl(file_, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

int Exchange::departed_peer() const {
  for (int peer = 0; peer < ranks_; ++peer) {
    if (has_departed(peer)) return peer;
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
    syscall(SYS_futex, &passed, FUTEX_WAIT, before, &poll_interval);
    if (passed != before) return;
    if (left_) throw Failure{ncclInternalError};
    // It is not an error if the peer completed this barrier before it left.
    if (const int peer = departed_peer(); peer >= 0 && passed == before) lose_peer(peer);
  }
}

void Exchange::run(const Operation& operation) {
  if (operation.call == Call::group) return pass_messages(operation);
  if (operation.call == Call::all_gather) return gather_blocks(operation);
  for (const auto& [input, peer] : operation.inputs) {
    const bool keeps = operation.call == Call::all_reduce || peer == rank_;
    sum(input, keeps ? operation.outputs.front().data : nullptr, operation);
  }
}

// Returns once every rank's chunk is in its slot.
void Exchange::publish(const float* chunk, std::size_t length, const Operation& operation) {
  slots_[rank_].call = operation.call;
  slots_[rank_].count = operation.count;
  std::copy_n(chunk, length, slots_[rank_].input.begin());
  barrier();
  const auto differs = [&](const Slot& slot) { return slot.call != operation.call || slot.count != operation.count; };
  if (std::ranges::any_of(slots_, differs)) {
    fail(ncclInvalidUsage, "transport/net_socket.cc:561",
         "The ranks called " + name_of(operation.call) + " with different counts");
  }
}

void Exchange::sum(const float* input, float* output, const Operation& operation) {
  for (std::size_t done = 0; done < operation.count; done += chunk_floats) {
    const std::size_t length = std::min(chunk_floats, operation.count - done);
    publish(input + done, length, operation);
    sum_own_share(length);
    barrier();
    if (output != nullptr) std::copy_n(header_->sums.begin(), length, output + done);
  }
}

void Exchange::gather_blocks(const Operation& operation) {
  for (std::size_t done = 0; done < operation.count; done += chunk_floats) {
    const std::size_t length = std::min(chunk_floats, operation.count - done);
    publish(operation.inputs.front().data + done, length, operation);
    for (const auto& [output, peer] : operation.outputs) std::copy_n(slots_[peer].input.begin(), length, output + done);
    barrier();
  }
}

// A rank offers one chunk at a time in its own slot, and meanwhile takes the chunks that are offered to it.
void Exchange::pass_messages(const Operation& operation) {
  const std::size_t count = operation.count;
  Slot& own = slots_[rank_];
  auto sending = operation.inputs.begin();
  std::size_t sent = 0;
  std::vector<std::size_t> received(operation.outputs.size());
  while (true) {
    const std::uint32_t seen = header_->mail;
    if (own.addressee == 0 && sending != operation.inputs.end()) {
      own.count = count;
      std::copy_n(sending->data + sent, std::min(chunk_floats, count - sent), own.input.begin());
      own.addressee = sending->peer + 1;
      announce_mail();
      sent += chunk_floats;
      if (sent >= count) {
        ++sending;
        sent = 0;
      }
    }
    std::vector<int> awaited;
    for (std::size_t index = 0; index < received.size(); ++index) {
      const auto& [output, peer] = operation.outputs[index];
      Slot& theirs = slots_[peer];
      if (received[index] < count && theirs.addressee == rank_ + 1 && !fabricgate::has(awaited, peer)) {
        if (theirs.count != count)
          fail(ncclInvalidUsage, "transport/net_socket.cc:561", "A send and its receive have different counts");
        std::copy_n(theirs.input.begin(), std::min(chunk_floats, count - received[index]), output + received[index]);
        received[index] += chunk_floats;
        theirs.addressee = 0;
        announce_mail();
      }
      if (received[index] < count) awaited.push_back(peer);
    }
    if (const int addressee = own.addressee; addressee != 0) awaited.push_back(addressee - 1);
    if (awaited.empty() && sending == operation.inputs.end()) return;
    if (!awaited.empty()) await_mail(seen, awaited);
  }
}

void Exchange::announce_mail() {
  ++header_->mail;
  syscall(SYS_futex, &header_->mail, FUTEX_WAKE, INT_MAX);
}

void Exchange::await_mail(std::uint32_t seen, const std::vector<int>& peers) {
  syscall(SYS_futex, &header_->mail, FUTEX_WAIT, seen, &poll_interval);
  if (left_) throw Failure{ncclInternalError};
  for (const int peer : peers) {
    // It is not an error if the peer did its part before it left.
    if (has_departed(peer) && header_->mail == seen) lose_peer(peer);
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
