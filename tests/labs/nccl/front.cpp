// libnccl.so.2, in front of the real one. It links to that, so dlsym finds there every call that is not defined here.
// The real NCCL sets up each communicator and all of its connections. Moving data takes a kernel, so it is done here.
#include <nccl.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <thread>
#include <utility>

#include "driver.hpp"
#include "exchange.hpp"
#include "next.hpp"
#include "tree.hpp"

namespace {

using lab::Floats;

// Thrown to end a call with this result.
struct Refusal {
  ncclResult_t result = ncclInvalidArgument;
};

struct Member {
  Member(const std::string& name, int rank, int ranks) : exchange(name, rank, ranks) {}

  lab::Exchange exchange;
  std::set<int> receivers;  // the peers to which the real NCCL has connected a send
  std::set<int> senders;
};

struct Buffer {
  const void* address = nullptr;
  std::size_t count = 0;
  int peer = 0;
};

// The sends and receives of this thread's open group.
struct Group {
  bool open = false;
  ncclComm_t communicator = nullptr;
  cudaStream_t stream = nullptr;
  std::vector<Buffer> sends;
  std::vector<Buffer> receives;
};

thread_local Group open_group;
std::mutex members_mutex;
std::map<ncclComm_t, std::unique_ptr<Member>> members;

template <class Call>
ncclResult_t result_of(const Call& call) try {
  call();
  return ncclSuccess;
} catch (const Refusal& refusal) {
  return refusal.result;
} catch (const std::exception& error) {
  std::fprintf(stderr, "The NCCL lab's operation failed: %s\n", error.what());
  return ncclRemoteError;
}

void require(bool holds) {
  if (!holds) throw Refusal();
}

ncclResult_t state_of(ncclComm_t communicator) {
  ncclResult_t state = ncclSuccess;
  const ncclResult_t asked = ncclCommGetAsyncError(communicator, &state);
  return asked == ncclSuccess ? state : asked;
}

// The real calls, too, refuse a communicator that has failed or is still starting.
Member& ready_member(ncclComm_t communicator) {
  const std::scoped_lock lock(members_mutex);
  require(members.contains(communicator) && state_of(communicator) == ncclSuccess);
  return *members.at(communicator);
}

double host_busbw_gbs() {
  static const std::string text = lab::first_line(lab::root() / "lab/busbw");
  return text.empty() ? INFINITY : std::stod(text);
}

Floats load(const void* address, std::size_t count) {
  auto values = lab::read_device(reinterpret_cast<std::uintptr_t>(address), count);
  if (!values) throw Refusal();
  return std::move(*values);
}

void store(const void* address, const Floats& values) {
  require(lab::write_device(reinterpret_cast<std::uintptr_t>(address), values));
}

// Exchange::pass, with the faults that swap blocks. `bus_blocks` is the bytes behind busbw, in blocks.
std::vector<Floats> pass(lab::Exchange& exchange, std::vector<lab::Message> messages, const std::vector<int>& senders,
                         std::size_t count, double bus_blocks) {
  static const bool misplaces = lab::has_fault("wrong-place");
  static const bool confuses_ranks = lab::has_fault("wrong-rank");
  if (misplaces && !messages.empty()) {
    Floats swapped = messages.front().values.slice(count / 2, count - count / 2);
    swapped.append(messages.front().values.slice(0, count / 2));
    messages.front().values = swapped;
  }
  const double bus_bytes = static_cast<double>(count * sizeof(float)) * bus_blocks;
  std::vector<Floats> received = exchange.pass(messages, senders, bus_bytes, host_busbw_gbs());
  if (std::ranges::any_of(received, [&](const Floats& block) { return block.size() != count; }))
    throw std::runtime_error("the ranks gave different counts");
  if (confuses_ranks && !messages.empty() && !received.empty())
    received.front() = received.size() > 1 ? received.back() : messages.front().values;
  return received;
}

// Sends every rank a block of the input, `stride` floats apart, and returns the block that each rank sent here.
std::vector<Floats> pass_to_all(lab::Exchange& exchange, const void* input, std::size_t count, std::size_t stride,
                                double bus_blocks) {
  std::vector<lab::Message> messages;
  std::vector<int> senders;
  for (int peer = 0; peer < exchange.ranks(); ++peer) {
    messages.push_back({peer, load(static_cast<const float*>(input) + peer * stride, count)});
    senders.push_back(peer);
  }
  return pass(exchange, std::move(messages), senders, count, bus_blocks);
}

Floats sum_of(const std::vector<Floats>& blocks) {
  return std::accumulate(blocks.begin() + 1, blocks.end(), blocks.front());
}

// An empty send or receive makes the real NCCL connect to its peer.
void connect_new_peers(Member& member, const Group& group) {
  const auto is_new = [&](std::set<int>& known, int peer) {
    return peer != member.exchange.rank() && known.insert(peer).second;
  };
  LAB_NEXT(ncclGroupStart)();
  for (const Buffer& send : group.sends) {
    if (is_new(member.receivers, send.peer))
      LAB_NEXT(ncclSend)(nullptr, 0, ncclFloat, send.peer, group.communicator, group.stream);
  }
  for (const Buffer& receive : group.receives) {
    if (is_new(member.senders, receive.peer))
      LAB_NEXT(ncclRecv)(nullptr, 0, ncclFloat, receive.peer, group.communicator, group.stream);
  }
  ncclResult_t result = LAB_NEXT(ncclGroupEnd)();
  if (result == ncclSuccess || result == ncclInProgress) {
    while ((result = state_of(group.communicator)) == ncclInProgress) std::this_thread::yield();
  }
  if (result != ncclSuccess) throw Refusal{result};
}

ncclResult_t add_to_group(std::vector<Buffer>& buffers, Buffer buffer, ncclDataType_t type, ncclComm_t communicator,
                          cudaStream_t stream) {
  if (!open_group.open || type != ncclFloat) return ncclInvalidUsage;
  buffers.push_back(buffer);
  open_group.communicator = communicator;
  open_group.stream = stream;
  return ncclSuccess;
}

}  // namespace

ncclResult_t ncclCommInitRankConfig(ncclComm_t* communicator, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  const ncclResult_t result = LAB_NEXT(ncclCommInitRankConfig)(communicator, ranks, id, rank, config);
  if (result == ncclSuccess || result == ncclInProgress) {
    const std::size_t hash = std::hash<std::string_view>()({id.internal, sizeof id.internal});
    const std::scoped_lock lock(members_mutex);
    members[*communicator] = std::make_unique<Member>("nccl-lab-" + std::to_string(hash), rank, ranks);
  }
  return result;
}

// Later versions obey NCCL_COMM_BLOCKING in this call too. 2.14 does only in the one that takes a configuration.
ncclResult_t ncclCommInitRank(ncclComm_t* communicator, int ranks, ncclUniqueId id, int rank) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  return ncclCommInitRankConfig(communicator, ranks, id, rank, &config);
}

ncclResult_t ncclAllReduce(const void* input, void* output, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t communicator, cudaStream_t) {
  return result_of([&] {
    require(type == ncclFloat && operation == ncclSum);
    lab::Exchange& exchange = ready_member(communicator).exchange;
    store(output, sum_of(pass_to_all(exchange, input, count, 0, 2.0 * (exchange.ranks() - 1) / exchange.ranks())));
  });
}

ncclResult_t ncclReduceScatter(const void* input, void* output, std::size_t count, ncclDataType_t type,
                               ncclRedOp_t operation, ncclComm_t communicator, cudaStream_t) {
  return result_of([&] {
    require(type == ncclFloat && operation == ncclSum);
    lab::Exchange& exchange = ready_member(communicator).exchange;
    store(output, sum_of(pass_to_all(exchange, input, count, count, exchange.ranks() - 1)));
  });
}

ncclResult_t ncclAllGather(const void* input, void* output, std::size_t count, ncclDataType_t type,
                           ncclComm_t communicator, cudaStream_t) {
  return result_of([&] {
    require(type == ncclFloat);
    lab::Exchange& exchange = ready_member(communicator).exchange;
    Floats all;
    for (const Floats& block : pass_to_all(exchange, input, count, 0, exchange.ranks() - 1)) all.append(block);
    store(output, all);
  });
}

ncclResult_t ncclGroupStart() {
  return std::exchange(open_group.open, true) ? ncclInvalidUsage : ncclSuccess;
}

ncclResult_t ncclSend(const void* input, std::size_t count, ncclDataType_t type, int peer, ncclComm_t communicator,
                      cudaStream_t stream) {
  return add_to_group(open_group.sends, {input, count, peer}, type, communicator, stream);
}

ncclResult_t ncclRecv(void* output, std::size_t count, ncclDataType_t type, int peer, ncclComm_t communicator,
                      cudaStream_t stream) {
  return add_to_group(open_group.receives, {output, count, peer}, type, communicator, stream);
}

ncclResult_t ncclGroupEnd() {
  return result_of([group = std::exchange(open_group, {})] {
    Member& member = ready_member(group.communicator);
    connect_new_peers(member, group);
    std::vector<lab::Message> messages(group.sends.size());
    std::ranges::transform(group.sends, messages.begin(),
                           [](const Buffer& send) { return lab::Message{send.peer, load(send.address, send.count)}; });
    std::vector<int> senders(group.receives.size());
    std::ranges::transform(group.receives, senders.begin(), &Buffer::peer);
    const std::size_t count = (group.sends.empty() ? group.receives : group.sends).front().count;
    const auto bus_blocks = static_cast<double>(
        messages.size() - std::ranges::count(messages, member.exchange.rank(), &lab::Message::peer));
    const std::vector<Floats> received = pass(member.exchange, messages, senders, count, bus_blocks);
    for (std::size_t index = 0; index < received.size(); ++index) store(group.receives[index].address, received[index]);
  });
}
