#include "node/engines/host/fabric_link.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>

#include <thread>

#include "base/error.hpp"
#include "fabricgate/text.hpp"
#include "node/engines/host/routing.hpp"

namespace fabricgate::node::host {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr int longest_block_ms = 10;

std::string explain(ssize_t status) {
  return libfabric().strerror(static_cast<int>(-status));
}

std::string from_hex(std::string_view text) {
  std::string bytes;
  for (; text.size() >= 2; text.remove_prefix(2)) {
    bytes += static_cast<char>(hex_digits.find(text[0]) * 16 + hex_digits.find(text[1]));
  }
  return bytes;
}

}  // namespace

FabricLink::FabricLink(LinkSetup setup)
    : offer_(std::move(setup.offer)),
      own_(setup.own),
      channels_(std::move(setup.channels)),
      secret_(std::move(setup.secret)),
      outgoing_(channels_.size()),
      incoming_(channels_.size()) {
  const std::span<float> memory = setup.memory;
  fid_fabric* fabric = nullptr;
  require(libfabric().fabric(offer_->fabric_attr, &fabric, nullptr), "fi_fabric");
  fabric_.reset(fabric);
  fid_domain* domain = nullptr;
  require(fi_domain(fabric, offer_.get(), &domain, nullptr), "fi_domain");
  domain_.reset(domain);
  open_completion_queue();

  if ((offer_->domain_attr->mr_mode & FI_MR_LOCAL) == 0) return;
  fid_mr* region = nullptr;
  const int status =
      fi_mr_reg(domain, memory.data(), memory.size_bytes(), FI_SEND | FI_RECV, 0, 0, 0, &region, nullptr);
  if (status != 0) {
    throw Error(
        "host.register"_id,
        "cannot register " + counted(memory.size_bytes(), "byte") + " with " + device_of(*offer_) + ": " +
            explain(status),
        "Raise the locked-memory limit (ulimit -l unlimited, or IPC_LOCK in a container), or lower --max-bytes.");
  }
  region_.reset(region);
  descriptor_ = fi_mr_desc(region);
}

void FabricLink::open_completion_queue() {
  const std::size_t active = std::min(channels_.size(), most_active_channels);
  fi_cq_attr attributes{
      .size = 2 * (channels_.size() + (active + 3) * window), .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_UNSPEC};
  fid_cq* queue = nullptr;
  // A datagram provider's protocol advances only while it is polled, so use blocking waits only on message endpoints.
  can_block_ = offer_->ep_attr->type == FI_EP_MSG && fi_cq_open(domain_.get(), &attributes, &queue, nullptr) == 0;
  if (!can_block_) {
    attributes.wait_obj = FI_WAIT_NONE;
    require(fi_cq_open(domain_.get(), &attributes, &queue, nullptr), "fi_cq_open");
  }
  completions_.reset(queue);
}

std::string FabricLink::address() const {
  std::array<unsigned char, 256> name{};
  std::size_t length = name.size();
  require(fi_getname(addressed_object(), name.data(), &length), "fi_getname");
  std::string text;
  for (const unsigned byte : std::span(name).first(length)) text += {hex_digits[byte / 16], hex_digits[byte % 16]};
  return text;
}

FabricLink::Token FabricLink::token_of(Endpoint sender) const {
  constexpr std::uint64_t odd_multiplier = 0x9e3779b97f4a7c15U;
  Token token{};
  const std::string text = secret_ + "/" + std::to_string(sender.rank) + "/" + std::to_string(sender.rail);
  for (std::size_t index = 0; index < text.size(); ++index) {
    std::uint64_t& word = token[index % token.size()];
    word = (word + static_cast<unsigned char>(text[index])) * odd_multiplier;
  }
  return token;
}

std::string FabricLink::describe_peer(std::size_t channel, bool sends) const {
  const Endpoint peer = sends ? channels_[channel].to : channels_[channel].from;
  return "rank " + std::to_string(peer.rank) + (peer.rail == own_.rail ? "" : "'s rail " + std::to_string(peer.rail)) +
         " on " + device_of(*offer_);
}

void FabricLink::connect(const std::vector<std::string>& addresses, std::span<float> greeting, ProgressMonitor& monitor,
                         std::optional<Seconds> patience) {
  patient_ = patience.has_value();
  for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
    const std::string address = from_hex(addresses[channel]);
    if (channels_[channel].to.rail != own_.rail && leaves_by_another_nic(*offer_, address)) {
      lose({.channel = channel, .sends = true}, "no route leads from this NIC to that rail");
    } else {
      start_connecting(channel, address);
    }
  }
  monitor.note_progress();
  while (const std::optional<Side> awaited = greet(greeting)) {
    handle_events();
    if (poll()) {
      monitor.note_progress();
      continue;
    }
    const Seconds idle = monitor.idle();
    if (patience && idle > *patience) break;
    monitor.check(idle, [&] { return "a connection with " + describe_peer(awaited->channel, awaited->sends); });
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
  patient_ = false;
}

// Posts the greetings that are not yet posted. Returns a side that is still open, or null.
std::optional<FabricLink::Side> FabricLink::greet(std::span<float> greeting) {
  std::optional<Side> awaited;
  for (std::size_t channel = 0; channel < channels_.size(); ++channel) {
    for (const bool sends : {false, true}) {
      const Stream& stream = stream_of({.channel = channel, .sends = sends});
      if (!stream.lost && stream.posted == 0) sends ? send(channel, greeting) : receive(channel, greeting);
      if (!stream.lost && stream.complete == 0) awaited = {.channel = channel, .sends = sends};
    }
  }
  return awaited;
}

template <class Post>
bool FabricLink::start(Side side, std::size_t bytes, Post post) {
  Stream& stream = stream_of(side);
  const std::size_t queue_size = side.sends ? offer_->tx_attr->size : offer_->rx_attr->size;
  if (stream.posted - stream.complete >= std::min(window, queue_size)) return false;
  Transfer& transfer = stream.transfers[stream.posted % window];
  transfer = {.side = side, .complete = false, .bytes = bytes};
  const ssize_t status = post(stream.posted, &transfer);
  if (status == -FI_EAGAIN || !require_of_peer(status, side.sends ? "a send" : "a receive", side)) return false;
  ++stream.posted;
  return true;
}

bool FabricLink::send(std::size_t channel, std::span<const float> message) {
  return start({.channel = channel, .sends = true}, message.size_bytes(),
               [&](std::uint64_t number, void* context) { return post_send(channel, message, number, context); });
}

bool FabricLink::receive(std::size_t channel, std::span<float> message) {
  return start({.channel = channel, .sends = false}, message.size_bytes(),
               [&](std::uint64_t number, void* context) { return post_receive(channel, message, number, context); });
}

Link::Progress FabricLink::posted(std::size_t channel) const {
  return {.sent = outgoing_[channel].posted, .received = incoming_[channel].posted};
}

Link::Progress FabricLink::progress(std::size_t channel) const {
  return {.sent = outgoing_[channel].complete, .received = incoming_[channel].complete};
}

bool FabricLink::poll() {
  return take(fi_cq_read(completions_.get(), entries_.data(), entries_.size()));
}

bool FabricLink::wait_briefly(Seconds idle) {
  handle_events();
  if (can_block_)
    return take(fi_cq_sread(completions_.get(), entries_.data(), entries_.size(), nullptr, longest_block_ms));
  // Sleep for a fraction of the time already waited, so that waking late adds little to the measured time.
  std::this_thread::sleep_for(std::min<Seconds>(idle / 16, std::chrono::milliseconds(1)));
  return false;
}

bool FabricLink::take(ssize_t count) {
  if (count == -FI_EAGAIN || count == -FI_ETIMEDOUT || count == -FI_EINTR) return false;
  if (count == -FI_EAVAIL) {
    fail_transfer();
    return false;
  }
  require(count, "fi_cq_read");
  for (const fi_cq_msg_entry& entry : std::span(entries_).first(static_cast<std::size_t>(count))) {
    Transfer& transfer = *static_cast<Transfer*>(entry.op_context);
    if (!transfer.side.sends && entry.len != transfer.bytes) {
      lose(transfer.side, "received " + counted(entry.len, "byte") + " instead of " + std::to_string(transfer.bytes));
      continue;
    }
    transfer.complete = true;
    Stream& stream = stream_of(transfer.side);
    while (stream.complete < stream.posted && stream.transfers[stream.complete % window].complete) ++stream.complete;
  }
  return count != 0;
}

// One end cannot tell which side caused a failed transfer, so report rank.peer-lost, which blames neither node.
void FabricLink::fail_transfer() {
  fi_cq_err_entry failure{};
  require(fi_cq_readerr(completions_.get(), &failure, 0), "fi_cq_readerr");
  std::string reason = explain(-failure.err);
  if (failure.prov_errno != 0) {
    std::array<char, 256> buffer{};
    const char* detail =
        fi_cq_strerror(completions_.get(), failure.prov_errno, failure.err_data, buffer.data(), buffer.size());
    if (detail != nullptr && detail != reason) reason += std::string(" (") + detail + ")";
  }
  if (const auto* transfer = static_cast<const Transfer*>(failure.op_context)) return lose(transfer->side, reason);
  if (!patient_) throw Error("rank.peer-lost"_id, "a transfer on " + device_of(*offer_) + " failed: " + reason);
}

void FabricLink::require(ssize_t status, const char* call) const {
  if (status >= 0) return;
  throw Error("host.libfabric"_id, std::string(call) + " failed on " + device_of(*offer_) + " (" +
                                       offer_->fabric_attr->prov_name + "): " + explain(status));
}

bool FabricLink::require_of_peer(ssize_t status, const char* call, Side side) {
  constexpr std::array path_errors{ENOTCONN,     ECONNRESET,  ECONNREFUSED, ECONNABORTED, EPIPE,    ESHUTDOWN,
                                   EHOSTUNREACH, ENETUNREACH, EHOSTDOWN,    ETIMEDOUT,    ECANCELED};
  if (has(path_errors, -status)) {
    lose(side, explain(status));
    return false;
  }
  require(status, call);
  return true;
}

void FabricLink::lose(Side side, const std::string& reason) {
  if (!patient_) {
    throw Error("rank.peer-lost"_id,
                std::string("the connection ") + (side.sends ? "to " : "from ") +
                    describe_peer(side.channel, side.sends) + " failed: " + reason,
                "If that rank reports no failure of its own, check the route and any firewall between the two NICs.");
  }
  stream_of(side).lost = true;
  // A connection needs both directions of its path, so do not wait for the one that the same peer opens.
  const auto back = std::ranges::find(channels_, channels_[side.channel].to, &Channel::from);
  if (side.sends && back != channels_.end()) incoming_[static_cast<std::size_t>(back - channels_.begin())].lost = true;
}

}  // namespace fabricgate::node::host
