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

// What the two kinds of endpoint share: the domain, the registered memory and the completions.
class FabricLink : public Link {
 public:
  // What the previous rank needs to reach this one, as text.
  std::string address() const;
  // Returns once both neighbours have answered.
  virtual void connect(const std::string& next_address, Watch& watch) = 0;
  HostLink report(bool sends) const;

  bool send(std::span<const float> message) final;
  bool receive(std::span<float> message) final;
  Progress poll() final;
  void rest(Seconds idle) final;
  std::string describe_peer(bool sends) const final;

 protected:
  // Every message must lie within `memory`.
  FabricLink(Info offer, Neighbours neighbours, std::span<float> memory);

  virtual fid* addressed_object() const = 0;
  virtual ssize_t post_send(std::span<const float> message, std::uint64_t number, void* context) = 0;
  virtual ssize_t post_receive(std::span<float> message, std::uint64_t number, void* context) = 0;
  // Called while idle, for what the completion queue does not show.
  virtual void attend_to_events() {}

  // Throws Error "host.libfabric" for a negative status.
  void require(ssize_t status, const char* call) const;
  [[noreturn]] void lose_peer(bool sends, const std::string& reason) const;
  // As `require`, but a status that speaks of the peer or the path to it is "rank.peer-lost".
  void require_of_peer(ssize_t status, const char* call, bool sends) const;
  static std::string from_hex(std::string_view text);
  // The secret at a length that fits RDMA CM's private data.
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
    fi_context2 context;  // the provider's; first, so that a completion points at the whole Transfer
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

// Over two message endpoints, for an offer of FI_EP_MSG.
std::unique_ptr<FabricLink> open_connected_link(Info offer, Neighbours neighbours, std::span<float> memory,
                                                const std::string& secret);
// Over one reliable datagram endpoint, for an offer of FI_EP_RDM.
std::unique_ptr<FabricLink> open_datagram_link(Info offer, Neighbours neighbours, std::span<float> memory,
                                               const std::string& secret);

}  // namespace fabricgate::node::host
