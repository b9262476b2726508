#include <rdma/fi_endpoint.h>
#include <rdma/fi_tagged.h>

#include <bit>
#include <numeric>

#include "node/engines/host/fabric_link.hpp"

namespace fabricgate::node::host {
namespace {

// A message's tag is its sequence number plus an offset derived from the secret and the sender. So messages may arrive
// in any order, and a message from a sender without the secret matches no receive.
class DatagramLink final : public FabricLink {
 public:
  explicit DatagramLink(LinkSetup setup)
      : FabricLink(std::move(setup)), first_sent_tag_(tag_of(token_of(own_))), destinations_(channels_.size()) {
    for (const Channel& channel : channels_) first_received_tags_.push_back(tag_of(token_of(channel.from)));
    fi_av_attr attributes{.type = FI_AV_TABLE, .count = channels_.size() + 1};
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

  void start_connecting(std::size_t channel, const std::string& address) override {
    const int inserted = fi_av_insert(peers_.get(), address.data(), 1, &destinations_[channel], 0, nullptr);
    require(inserted == 0 ? -FI_EADDRNOTAVAIL : inserted, "fi_av_insert");
  }

  ssize_t post_send(std::size_t channel, std::span<const float> message, std::uint64_t number, void* context) override {
    return fi_tsend(endpoint_.get(), message.data(), message.size_bytes(), descriptor_, destinations_[channel],
                    usable(first_sent_tag_ + number), context);
  }

  ssize_t post_receive(std::size_t channel, std::span<float> message, std::uint64_t number, void* context) override {
    return fi_trecv(endpoint_.get(), message.data(), message.size_bytes(), descriptor_, FI_ADDR_UNSPEC,
                    usable(first_received_tags_[channel] + number), 0, context);
  }

  std::uint64_t first_sent_tag_;
  std::vector<std::uint64_t> first_received_tags_;
  std::vector<fi_addr_t> destinations_;
  Owned<fid_av> peers_;
  Owned<fid_ep> endpoint_;
};

}  // namespace

std::unique_ptr<FabricLink> open_datagram_link(LinkSetup setup) {
  return std::make_unique<DatagramLink>(std::move(setup));
}

}  // namespace fabricgate::node::host
