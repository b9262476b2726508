#include "node/engines/host/fabric_link.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>

#include <thread>

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::node::host {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr int longest_block_ms = 10;

std::string explain(ssize_t status) {
  return libfabric().strerror(static_cast<int>(-status));
}

}  // namespace

FabricLink::FabricLink(Info offer, Neighbours neighbours, std::span<float> memory)
    : offer_(std::move(offer)), neighbours_(neighbours) {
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
  fi_cq_attr attributes{.size = 8 * window, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_UNSPEC};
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

std::string FabricLink::from_hex(std::string_view text) {
  std::string bytes;
  for (; text.size() >= 2; text.remove_prefix(2)) {
    bytes += static_cast<char>(hex_digits.find(text[0]) * 16 + hex_digits.find(text[1]));
  }
  return bytes;
}

FabricLink::Token FabricLink::token_of(const std::string& secret, int sender) {
  constexpr std::uint64_t odd_multiplier = 0x9e3779b97f4a7c15U;
  Token token{};
  const std::string text = secret + "/" + std::to_string(sender);
  for (std::size_t index = 0; index < text.size(); ++index) {
    std::uint64_t& word = token[index % token.size()];
    word = (word + static_cast<unsigned char>(text[index])) * odd_multiplier;
  }
  return token;
}

HostLink FabricLink::report(bool sends) const {
  return {.peer = sends ? neighbours_.next : neighbours_.previous,
          .sends = sends,
          .provider = provider_of(*offer_),
          .device = device_of(*offer_)};
}

std::string FabricLink::describe_peer(bool sends) const {
  return "rank " + std::to_string(sends ? neighbours_.next : neighbours_.previous) + " on " + device_of(*offer_);
}

template <class Post>
bool FabricLink::start(bool sends, std::size_t bytes, Post post) {
  Stream& stream = sends ? outgoing_ : incoming_;
  const std::size_t queue_size = sends ? offer_->tx_attr->size : offer_->rx_attr->size;
  if (stream.posted - stream.complete >= std::min(window, queue_size)) return false;
  Transfer& transfer = stream.transfers[stream.posted % window];
  transfer = {.sends = sends, .complete = false, .bytes = bytes};
  const ssize_t status = post(stream.posted, &transfer);
  if (status == -FI_EAGAIN) return false;
  require_of_peer(status, sends ? "a send" : "a receive", sends);
  ++stream.posted;
  return true;
}

bool FabricLink::send(std::span<const float> message) {
  return start(true, message.size_bytes(),
               [&](std::uint64_t number, void* context) { return post_send(message, number, context); });
}

bool FabricLink::receive(std::span<float> message) {
  return start(false, message.size_bytes(),
               [&](std::uint64_t number, void* context) { return post_receive(message, number, context); });
}

Link::Progress FabricLink::poll() {
  take(fi_cq_read(completions_.get(), entries_.data(), entries_.size()));
  return {.sent = outgoing_.complete, .received = incoming_.complete};
}

void FabricLink::wait_briefly(Seconds idle) {
  handle_events();
  if (can_block_) {
    take(fi_cq_sread(completions_.get(), entries_.data(), entries_.size(), nullptr, longest_block_ms));
  } else {
    // Sleep for a fraction of the time already waited, so that waking late adds little to the measured time.
    std::this_thread::sleep_for(std::min<Seconds>(idle / 16, std::chrono::milliseconds(1)));
  }
}

void FabricLink::take(ssize_t count) {
  if (count == -FI_EAGAIN || count == -FI_ETIMEDOUT || count == -FI_EINTR) return;
  if (count == -FI_EAVAIL) fail_transfer();
  require(count, "fi_cq_read");
  for (const fi_cq_msg_entry& entry : std::span(entries_).first(static_cast<std::size_t>(count))) {
    Transfer& transfer = *static_cast<Transfer*>(entry.op_context);
    if (!transfer.sends && entry.len != transfer.bytes) {
      throw_peer_lost(false,
                      "received " + counted(entry.len, "byte") + " instead of " + std::to_string(transfer.bytes));
    }
    transfer.complete = true;
    Stream& stream = transfer.sends ? outgoing_ : incoming_;
    while (stream.complete < stream.posted && stream.transfers[stream.complete % window].complete) ++stream.complete;
  }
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
  const auto* transfer = static_cast<const Transfer*>(failure.op_context);
  throw_peer_lost(transfer != nullptr && transfer->sends, reason);
}

void FabricLink::require(ssize_t status, const char* call) const {
  if (status >= 0) return;
  throw Error("host.libfabric"_id, std::string(call) + " failed on " + device_of(*offer_) + " (" +
                                       offer_->fabric_attr->prov_name + "): " + explain(status));
}

void FabricLink::require_of_peer(ssize_t status, const char* call, bool sends) const {
  constexpr std::array path_errors{ENOTCONN,     ECONNRESET,  ECONNREFUSED, ECONNABORTED, EPIPE,    ESHUTDOWN,
                                   EHOSTUNREACH, ENETUNREACH, EHOSTDOWN,    ETIMEDOUT,    ECANCELED};
  if (has(path_errors, -status)) throw_peer_lost(sends, explain(status));
  require(status, call);
}

void FabricLink::throw_peer_lost(bool sends, const std::string& reason) const {
  throw Error("rank.peer-lost"_id,
              std::string("the connection ") + (sends ? "to " : "from ") + describe_peer(sends) + " failed: " + reason,
              "If that rank reports no failure of its own, check the route and any firewall between the two NICs.");
}

}  // namespace fabricgate::node::host
