#pragma once

#include <rdma/fi_domain.h>

#include <array>

#include "node/engines/host/libfabric.hpp"
#include "node/engines/host/wiring.hpp"

namespace fabricgate::node::host {

struct LinkSetup {
  Info offer;
  Endpoint own;
  std::vector<Channel> channels;
  std::span<float> memory;  // every message must lie within this
  std::string secret;
};

// The base of ConnectedLink and DatagramLink. It owns the libfabric domain, registered memory and completion queue.
class FabricLink : public Link {
 public:
  const std::vector<Channel>& channels() const { return channels_; }
  const fi_info& offer() const { return *offer_; }
  // This endpoint's address in hexadecimal, which its peers pass to `connect`.
  std::string address() const;

  // Connects each channel to its entry in `addresses`, and sends `greeting` each way, to prove that the path works.
  // With `patience`, a failed path is no error: the call returns once nothing more has happened for that long.
  void connect(const std::vector<std::string>& addresses, std::span<float> greeting, ProgressMonitor& monitor,
               std::optional<Seconds> patience);
  // How many messages were posted, whether they have completed or not.
  Progress posted(std::size_t channel) const;

  bool send(std::size_t channel, std::span<const float> message) final;
  bool receive(std::size_t channel, std::span<float> message) final;
  Progress progress(std::size_t channel) const final;
  bool poll() final;
  bool wait_briefly(Seconds idle) final;
  std::string describe_peer(std::size_t channel, bool sends) const final;

 protected:
  // One direction of one channel.
  struct Side {
    std::size_t channel = 0;
    bool sends = false;
  };
  // A hash of the run's secret and the sender, short enough to fit in RDMA CM's private data.
  using Token = std::array<std::uint64_t, 4>;

  explicit FabricLink(LinkSetup setup);

  virtual fid* addressed_object() const = 0;
  virtual void start_connecting(std::size_t channel, const std::string& address) = 0;
  // `post_send` and `post_receive` return -FI_EAGAIN while the channel is still connecting.
  virtual ssize_t post_send(std::size_t channel, std::span<const float> message, std::uint64_t number,
                            void* context) = 0;
  virtual ssize_t post_receive(std::size_t channel, std::span<float> message, std::uint64_t number, void* context) = 0;
  // Called while idle, to handle events that the completion queue does not report, such as a closed connection.
  virtual void handle_events() {}

  // Throws Error "host.libfabric" for a negative status.
  void require(ssize_t status, const char* call) const;
  // Throws Error "rank.peer-lost", unless `connect` is running with patience.
  void lose(Side side, const std::string& reason);
  // Like `require`, but calls `lose` and returns false if the status points at the peer or at the path to it.
  bool require_of_peer(ssize_t status, const char* call, Side side);
  Token token_of(Endpoint sender) const;

  Info offer_;
  Endpoint own_;
  std::vector<Channel> channels_;
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_cq> completions_;
  Owned<fid_mr> region_;
  void* descriptor_ = nullptr;

 private:
  struct Transfer {
    fi_context2 context;  // for the provider; must be first, so that op_context also points at the Transfer
    Side side;
    bool complete;
    std::size_t bytes;
  };
  struct Stream {
    std::array<Transfer, window> transfers{};
    std::uint64_t posted = 0;
    std::uint64_t complete = 0;
    bool lost = false;
  };

  Stream& stream_of(Side side) { return (side.sends ? outgoing_ : incoming_)[side.channel]; }
  void open_completion_queue();
  std::optional<Side> greet(std::span<float> greeting);
  template <class Post>
  bool start(Side side, std::size_t bytes, Post post);
  bool take(ssize_t count);
  void fail_transfer();

  std::string secret_;
  std::vector<Stream> outgoing_;
  std::vector<Stream> incoming_;
  std::array<fi_cq_msg_entry, 4 * window> entries_{};
  bool can_block_ = true;
  bool patient_ = false;
};

// Opens a link with one message endpoint for each direction of each channel. The offer must be of type FI_EP_MSG.
std::unique_ptr<FabricLink> open_connected_link(LinkSetup setup);
// Opens a link over one reliable datagram endpoint. The offer must be of type FI_EP_RDM.
std::unique_ptr<FabricLink> open_datagram_link(LinkSetup setup);

}  // namespace fabricgate::node::host
