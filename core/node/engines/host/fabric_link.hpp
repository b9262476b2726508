#pragma once

#include <rdma/fi_domain.h>

#include <array>

#include "node/engines/host/libfabric.hpp"
#include "node/engines/host/link.hpp"

namespace fabricgate::node::host {

struct Neighbours {
  int rank = 0;
  int previous = 0;
  int next = 0;
};

// The base of ConnectedLink and DatagramLink. It owns the libfabric domain, registered memory and completion queue.
class FabricLink : public Link {
 public:
  // This endpoint's address in hexadecimal, which the previous rank passes to `connect`.
  std::string address() const;
  // Returns once both neighbours have answered.
  virtual void connect(const std::string& next_address, ProgressMonitor& monitor) = 0;
  HostLink report(bool sends) const;

  bool send(std::span<const float> message) final;
  bool receive(std::span<float> message) final;
  Progress poll() final;
  void wait_briefly(Seconds idle) final;
  std::string describe_peer(bool sends) const final;

 protected:
  // Every message must lie within `memory`.
  FabricLink(Info offer, Neighbours neighbours, std::span<float> memory);

  virtual fid* addressed_object() const = 0;
  virtual ssize_t post_send(std::span<const float> message, std::uint64_t number, void* context) = 0;
  virtual ssize_t post_receive(std::span<float> message, std::uint64_t number, void* context) = 0;
  // Called while idle, to handle events that the completion queue does not report, such as a closed connection.
  virtual void handle_events() {}

  // Throws Error "host.libfabric" for a negative status.
  void require(ssize_t status, const char* call) const;
  [[noreturn]] void throw_peer_lost(bool sends, const std::string& reason) const;
  // Like `require`, but throws "rank.peer-lost" if the status points at the peer or at the network path to it.
  void require_of_peer(ssize_t status, const char* call, bool sends) const;
  static std::string from_hex(std::string_view text);
  // A hash of the run's secret and the sender's rank, short enough to fit in RDMA CM's private data.
  using Token = std::array<std::uint64_t, 4>;
  static Token token_of(const std::string& secret, int sender);

  Info offer_;
  Neighbours neighbours_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_cq> completions_;
  Owned<fid_mr> region_;
  void* descriptor_ = nullptr;

 private:
  struct Transfer {
    fi_context2 context;  // for the provider; must be first, so that op_context also points at the Transfer
    bool sends;
    bool complete;
    std::size_t bytes;
  };
  struct Stream {
    std::array<Transfer, window> transfers{};
    std::uint64_t posted = 0;
    std::uint64_t complete = 0;
  };

  void open_completion_queue();
  template <class Post>
  bool start(bool sends, std::size_t bytes, Post post);
  void take(ssize_t count);
  [[noreturn]] void fail_transfer();

  Stream outgoing_;
  Stream incoming_;
  std::array<fi_cq_msg_entry, 2 * window> entries_{};
  bool can_block_ = true;
};

// Opens a link over two message endpoints. `offer` must be of type FI_EP_MSG.
std::unique_ptr<FabricLink> open_connected_link(Info offer, Neighbours neighbours, std::span<float> memory,
                                                const std::string& secret);
// Opens a link over one reliable datagram endpoint. `offer` must be of type FI_EP_RDM.
std::unique_ptr<FabricLink> open_datagram_link(Info offer, Neighbours neighbours, std::span<float> memory,
                                               const std::string& secret);

}  // namespace fabricgate::node::host
