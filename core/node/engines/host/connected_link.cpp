#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include <cstdlib>
#include <cstring>
#include <map>

#include "node/engines/host/fabric_link.hpp"

namespace fabricgate::node::host {
namespace {

class ConnectedLink final : public FabricLink {
 public:
  explicit ConnectedLink(LinkSetup setup)
      : FabricLink(std::move(setup)), outbound_(channels_.size()), inbound_(channels_.size()) {
    for (std::size_t channel = 0; channel < channels_.size(); ++channel)
      expected_[token_of(channels_[channel].from)] = channel;
    fi_eq_attr attributes{.size = 64 + 4 * channels_.size(), .wait_obj = FI_WAIT_UNSPEC};
    fid_eq* events = nullptr;
    require(fi_eq_open(fabric_.get(), &attributes, &events, nullptr), "fi_eq_open");
    events_.reset(events);
    // The offer's source address is the NIC's address, so the rank listens on that address only.
    fid_pep* listener = nullptr;
    require(fi_passive_ep(fabric_.get(), offer_.get(), &listener, nullptr), "fi_passive_ep");
    listener_.reset(listener);
    require(fi_pep_bind(listener, &events->fid, 0), "fi_pep_bind");
    require(fi_listen(listener), "fi_listen");
  }

 private:
  struct Connection {
    Owned<fid_ep> endpoint;
    bool open = false;
  };

  fid* addressed_object() const override { return &listener_->fid; }

  ssize_t post_send(std::size_t channel, std::span<const float> message, std::uint64_t, void* context) override {
    const auto& [endpoint, open] = outbound_[channel];
    if (!open) return -FI_EAGAIN;
    return fi_send(endpoint.get(), message.data(), message.size_bytes(), descriptor_, FI_ADDR_UNSPEC, context);
  }

  ssize_t post_receive(std::size_t channel, std::span<float> message, std::uint64_t, void* context) override {
    const auto& [endpoint, open] = inbound_[channel];
    if (!open) return -FI_EAGAIN;
    return fi_recv(endpoint.get(), message.data(), message.size_bytes(), descriptor_, FI_ADDR_UNSPEC, context);
  }

  Connection& connection_of(Side side) { return (side.sends ? outbound_ : inbound_)[side.channel]; }

  // Null if the peer cannot be reached.
  fid_ep* open_endpoint(fi_info& info, Side side) {
    info.tx_attr->size = std::min(offer_->tx_attr->size, 2 * window);
    info.rx_attr->size = std::min(offer_->rx_attr->size, 2 * window);
    fid_ep* endpoint = nullptr;
    if (!require_of_peer(fi_endpoint(domain_.get(), &info, &endpoint, nullptr), "fi_endpoint", side)) return nullptr;
    connection_of(side).endpoint.reset(endpoint);
    sides_[&endpoint->fid] = side;
    require(fi_ep_bind(endpoint, &events_->fid, 0), "fi_ep_bind");
    require(fi_ep_bind(endpoint, &completions_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    require(fi_enable(endpoint), "fi_enable");
    return endpoint;
  }

  void start_connecting(std::size_t channel, const std::string& address) override {
    // The verbs provider resolves the route when it creates the endpoint, so the destination must be set first.
    const Info route = copy_of(offer_.get());
    std::free(route->dest_addr);
    route->dest_addr = std::malloc(address.size());
    if (route->dest_addr == nullptr) throw std::bad_alloc();
    route->dest_addrlen = address.copy(static_cast<char*>(route->dest_addr), address.size());
    const Side side{.channel = channel, .sends = true};
    const Token token = token_of(own_);
    if (fid_ep* endpoint = open_endpoint(*route, side))
      require_of_peer(fi_connect(endpoint, route->dest_addr, &token, sizeof token), "fi_connect", side);
    // Answer the peers meanwhile, so that their requests do not time out in a large mesh.
    handle_events();
  }

  // Accepts each expected peer once, by its token. RDMA CM pads the token, so the received data may be longer.
  void accept_or_reject(const Info& request, std::span<const std::uint8_t> data) {
    Token token{};
    std::memcpy(token.data(), data.data(), std::min(data.size(), sizeof token));
    const auto peer = expected_.extract(token);
    if (!peer) {
      fi_reject(listener_.get(), request->handle, nullptr, 0);
      return;
    }
    const Side side{.channel = peer.mapped(), .sends = false};
    if (fid_ep* endpoint = open_endpoint(*request, side))
      require_of_peer(fi_accept(endpoint, nullptr, 0), "fi_accept", side);
  }

  void handle_events() override {
    while (handle_event()) {
    }
  }

  bool handle_event() {
    alignas(fi_eq_cm_entry) std::array<std::uint8_t, 512> buffer{};
    std::uint32_t event = 0;
    const ssize_t length = fi_eq_read(events_.get(), &event, buffer.data(), buffer.size(), 0);
    if (length == -FI_EAGAIN || length == -FI_EINTR) return false;
    if (length == -FI_EAVAIL) {
      fi_eq_err_entry failure{};
      require(fi_eq_readerr(events_.get(), &failure, 0), "fi_eq_readerr");
      lose_if_peer(failure.fid, libfabric().strerror(failure.err));
      return true;
    }
    require(length, "fi_eq_read");
    const auto& entry = *reinterpret_cast<const fi_eq_cm_entry*>(buffer.data());
    if (event == FI_CONNREQ) {
      accept_or_reject(Info(entry.info),
                       std::span(buffer).first(static_cast<std::size_t>(length)).subspan(sizeof entry));
    } else if (event == FI_CONNECTED) {
      connection_of(sides_.at(entry.fid)).open = true;
    } else if (event == FI_SHUTDOWN) {
      lose_if_peer(entry.fid, "the other end closed it");
    }
    return true;
  }

  // Errors on stray connections are ignored.
  void lose_if_peer(const fid* object, const std::string& reason) {
    if (const auto found = sides_.find(object); found != sides_.end()) lose(found->second, reason);
  }

  std::map<Token, std::size_t> expected_;  // the channels whose peers have not connected yet
  std::map<const fid*, Side> sides_;
  Owned<fid_eq> events_;
  Owned<fid_pep> listener_;
  std::vector<Connection> outbound_;
  std::vector<Connection> inbound_;
};

}  // namespace

std::unique_ptr<FabricLink> open_connected_link(LinkSetup setup) {
  return std::make_unique<ConnectedLink>(std::move(setup));
}

}  // namespace fabricgate::node::host
