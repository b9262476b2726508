#include <rdma/fi_cm.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include <cstdlib>
#include <cstring>
#include <thread>

#include "node/engines/host/fabric_link.hpp"

namespace fabricgate::node::host {
namespace {

class ConnectedLink final : public FabricLink {
 public:
  ConnectedLink(Info offer, Neighbours neighbours, std::span<float> memory, const std::string& secret)
      : FabricLink(std::move(offer), neighbours, memory),
        own_token_(token_of(secret, neighbours.rank)),
        expected_token_(token_of(secret, neighbours.previous)) {
    fi_eq_attr attributes{.size = 64, .wait_obj = FI_WAIT_UNSPEC};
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

  void connect(const std::string& next_address, ProgressMonitor& monitor) override {
    connect_to(from_hex(next_address));
    monitor.note_progress();
    for (handle_events(); !to_next_open_ || !from_previous_open_; handle_events()) {
      monitor.check(monitor.idle(), [&] { return "a connection with " + describe_peer(!to_next_open_); });
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  }

 private:
  fid* addressed_object() const override { return &listener_->fid; }

  ssize_t post_send(std::span<const float> message, std::uint64_t, void* context) override {
    return fi_send(to_next_.get(), message.data(), message.size_bytes(), descriptor_, FI_ADDR_UNSPEC, context);
  }

  ssize_t post_receive(std::span<float> message, std::uint64_t, void* context) override {
    return fi_recv(from_previous_.get(), message.data(), message.size_bytes(), descriptor_, FI_ADDR_UNSPEC, context);
  }

  void open_endpoint(Owned<fid_ep>& owner, fi_info& info, bool sends) {
    info.tx_attr->size = std::min(offer_->tx_attr->size, 2 * window);
    info.rx_attr->size = std::min(offer_->rx_attr->size, 2 * window);
    fid_ep* endpoint = nullptr;
    require_of_peer(fi_endpoint(domain_.get(), &info, &endpoint, nullptr), "fi_endpoint", sends);
    owner.reset(endpoint);
    require(fi_ep_bind(endpoint, &events_->fid, 0), "fi_ep_bind");
    require(fi_ep_bind(endpoint, &completions_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    require(fi_enable(endpoint), "fi_enable");
  }

  void connect_to(const std::string& address) {
    // The verbs provider resolves the route when it creates the endpoint, so the destination must be set first.
    const Info route = copy_of(offer_.get());
    std::free(route->dest_addr);
    route->dest_addr = std::malloc(address.size());
    if (route->dest_addr == nullptr) throw std::bad_alloc();
    route->dest_addrlen = address.copy(static_cast<char*>(route->dest_addr), address.size());
    open_endpoint(to_next_, *route, true);
    require_of_peer(fi_connect(to_next_.get(), route->dest_addr, &own_token_, sizeof own_token_), "fi_connect", true);
  }

  // Accepts only the previous rank, which is identified by its token. RDMA CM pads the token, so the received data may
  // be longer than the token.
  void accept_or_reject(const Info& request, std::span<const std::uint8_t> token) {
    if (from_previous_ || token.size() < sizeof expected_token_ ||
        std::memcmp(token.data(), &expected_token_, sizeof expected_token_) != 0) {
      fi_reject(listener_.get(), request->handle, nullptr, 0);
      return;
    }
    open_endpoint(from_previous_, *request, false);
    require_of_peer(fi_accept(from_previous_.get(), nullptr, 0), "fi_accept", false);
  }

  void handle_events() override {
    alignas(fi_eq_cm_entry) std::array<std::uint8_t, 512> buffer{};
    std::uint32_t event = 0;
    const ssize_t length = fi_eq_read(events_.get(), &event, buffer.data(), buffer.size(), 0);
    if (length == -FI_EAGAIN || length == -FI_EINTR) return;
    if (length == -FI_EAVAIL) {
      fi_eq_err_entry failure{};
      require(fi_eq_readerr(events_.get(), &failure, 0), "fi_eq_readerr");
      fail_if_neighbour(failure.fid, libfabric().strerror(failure.err));
      return;
    }
    require(length, "fi_eq_read");
    const auto& entry = *reinterpret_cast<const fi_eq_cm_entry*>(buffer.data());
    if (event == FI_CONNREQ) {
      accept_or_reject(Info(entry.info),
                       std::span(buffer).first(static_cast<std::size_t>(length)).subspan(sizeof entry));
    } else if (event == FI_CONNECTED) {
      (is(to_next_, entry.fid) ? to_next_open_ : from_previous_open_) = true;
    } else if (event == FI_SHUTDOWN) {
      fail_if_neighbour(entry.fid, "the other end closed it");
    }
  }

  // Throws if the failed endpoint leads to a neighbour in the ring. Errors on stray connections are ignored.
  void fail_if_neighbour(const fid* object, const std::string& reason) const {
    if (is(to_next_, object) || is(from_previous_, object)) throw_peer_lost(is(to_next_, object), reason);
  }

  static bool is(const Owned<fid_ep>& endpoint, const fid* object) { return endpoint && &endpoint->fid == object; }

  Token own_token_;
  Token expected_token_;
  Owned<fid_eq> events_;
  Owned<fid_pep> listener_;
  Owned<fid_ep> to_next_;
  Owned<fid_ep> from_previous_;
  bool to_next_open_ = false;
  bool from_previous_open_ = false;
};

}  // namespace

std::unique_ptr<FabricLink> open_connected_link(Info offer, Neighbours neighbours, std::span<float> memory,
                                                const std::string& secret) {
  return std::make_unique<ConnectedLink>(std::move(offer), neighbours, memory, secret);
}

}  // namespace fabricgate::node::host
