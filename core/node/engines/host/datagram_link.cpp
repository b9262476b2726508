#include <rdma/fi_endpoint.h>
#include <rdma/fi_tagged.h>

#include <bit>
#include <numeric>

#include "node/engines/host/fabric_link.hpp"

namespace fabricgate::node::host {
namespace {

// A message's tag is its sequence number plus an offset derived from the secret. So messages may arrive in any order,
// and a message from a sender without the secret matches no receive.
class DatagramLink final : public FabricLink {
 public:
  DatagramLink(Info offer, Neighbours neighbours, std::span<float> memory, const std::string& secret)
      : FabricLink(std::move(offer), neighbours, memory),
        greeting_(memory.first(0)),
        first_sent_tag_(tag_of(token_of(secret, neighbours.rank))),
        first_received_tag_(tag_of(token_of(secret, neighbours.previous))) {
    fi_av_attr attributes{.type = FI_AV_TABLE, .count = 2};
    fid_av* peers = nullptr;
    require(fi_av_open(domain_.get(), &attributes, &peers, nullptr), "fi_av_open");
    peers_.reset(peers);
    fid_ep* endpoint = nullptr;
    require(fi_endpoint(domain_.get(), offer_.get(), &endpoint, nullptr), "fi_endpoint");
    endpoint_.reset(endpoint);
    require(fi_ep_bind(endpoint, &peers->fid, 0), "fi_ep_bind");
    require(fi_ep_bind(endpoint, &completions_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    require(fi_enable(endpoint), "fi_enable");
  }

  // Datagram endpoints have no connection. Instead, send and receive one empty message to prove that the path works.
  void connect(const std::string& next_address, ProgressMonitor& monitor) override {
    const int inserted = fi_av_insert(peers_.get(), from_hex(next_address).data(), 1, &next_, 0, nullptr);
    require(inserted == 0 ? -FI_EADDRNOTAVAIL : inserted, "fi_av_insert");
    monitor.note_progress();
    bool sending = false;
    bool receiving = false;
    for (Progress done; done != Progress{.sent = 1, .received = 1}; done = poll()) {
      receiving = receiving || receive(greeting_);
      sending = sending || send(greeting_);
      const Seconds idle = monitor.idle();
      monitor.check(idle, [&] { return "a connection with " + describe_peer(done.sent == 0); });
      wait_briefly(idle);
    }
  }

 private:
  static std::uint64_t tag_of(const Token& token) {
    return std::accumulate(token.begin(), token.end(), std::uint64_t{0},
                           [](std::uint64_t tag, std::uint64_t word) { return std::rotl(tag, 17) ^ word; });
  }

  // Clears the tag's highest bits, if the provider reserves them.
  std::uint64_t usable(std::uint64_t tag) const {
    const std::uint64_t format = offer_->ep_attr->mem_tag_format;
    return format == 0 ? tag : tag & (UINT64_MAX >> std::countl_zero(format));
  }

  fid* addressed_object() const override { return &endpoint_->fid; }

  ssize_t post_send(std::span<const float> message, std::uint64_t number, void* context) override {
    return fi_tsend(endpoint_.get(), message.data(), message.size_bytes(), descriptor_, next_,
                    usable(first_sent_tag_ + number), context);
  }

  ssize_t post_receive(std::span<float> message, std::uint64_t number, void* context) override {
    return fi_trecv(endpoint_.get(), message.data(), message.size_bytes(), descriptor_, FI_ADDR_UNSPEC,
                    usable(first_received_tag_ + number), 0, context);
  }

  std::span<float> greeting_;
  std::uint64_t first_sent_tag_;
  std::uint64_t first_received_tag_;
  Owned<fid_av> peers_;
  Owned<fid_ep> endpoint_;
  fi_addr_t next_ = FI_ADDR_UNSPEC;
};

}  // namespace

std::unique_ptr<FabricLink> open_datagram_link(Info offer, Neighbours neighbours, std::span<float> memory,
                                               const std::string& secret) {
  return std::make_unique<DatagramLink>(std::move(offer), neighbours, memory, secret);
}

}  // namespace fabricgate::node::host
