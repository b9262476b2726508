#pragma once

#include <deque>

#include "base/process/child.hpp"
#include "model/protocol/message.hpp"

namespace fabricgate::cluster {

// The core's connections to its agents. Destroying the fleet ends the agents and their ranks.
class Fleet {
 public:
  struct Event {
    std::size_t node = 0;
    Message message;  // Kind::lost is the last message from a node
  };

  // Called with each line that the command prints before its agent starts. Returns the bytes to write to the command's
  // standard input, or null. May throw Error.
  using Bootstrap = std::function<SharedBytes(std::string_view line)>;

  // When a relay is lost, this is the `loss` of every node behind it except the first, which ran the relay.
  static constexpr const char* behind_lost_relay = "its relay was lost";

  explicit Fleet(Loop& loop);
  ~Fleet();

  // Runs the command, and adds a node whose agent uses the command's standard input and output.
  void add(const std::string& name, const Command& command, Bootstrap bootstrap = {});

  // Adds nodes whose agents listen on TCP. The command must run `fabricgate-agent relay` on the first peer, and all
  // messages go through its standard input and output.
  void add_relay(const Command& command, const std::vector<Peer>& peers, const std::string& secret,
                 double connect_seconds = 20, Bootstrap bootstrap = {});

  // Adds a node on which no agent came up.
  void add_lost(const std::string& name, const std::string& reason);

  std::size_t size() const { return nodes_.size(); }
  const std::string& name(std::size_t node) const { return nodes_[node].name; }
  // Why the node was lost. Empty if it is not lost.
  const std::string& loss(std::size_t node) const { return nodes_[node].loss; }
  // How many commands are still starting: their agent has not answered yet, and they have not failed.
  std::size_t starting() const;

  // If the node's agent is not up yet, the message is queued until it is.
  void send(std::size_t node, const Message& message);
  // Waits for the next event. Returns null at the deadline, and also once after each call to `interrupt`.
  std::optional<Event> next(Clock::time_point deadline);

  // Safe to call from a Loop callback.
  void interrupt() { interrupted_ = wake_ = true; }
  bool interrupted() const { return interrupted_; }
  // Like `interrupted`, but first waits a moment for a signal that may be about to arrive.
  bool interrupted_soon() {
    return loop_.run_until([this] { return interrupted_; }, from_now(0.2));
  }

 private:
  // One launched command, such as ssh or a relay, and the nodes that are reached through it.
  struct Channel {
    std::size_t first_node = 0;
    std::size_t node_count = 1;
    std::optional<Message> route;  // for a relay: the message that lists its peers
    Bootstrap bootstrap;
    std::optional<Child> child;
    bool greeted = false;
    bool lost = false;
    int unanswered_pings = 0;
    std::string last_error;
  };

  struct Node {
    std::string name;
    Channel* channel = nullptr;  // null if no agent ever started
    bool greeted = false;
    std::string queued;  // lines queued until the agent says hello
    int unanswered_pings = 0;
    std::string loss;
  };

  void open(const Command& command, Bootstrap bootstrap, const std::vector<Peer>& peers, std::optional<Message> route);
  void read_line(Channel& channel, std::string_view line);
  void receive(std::size_t node, Message message);
  void lose(Channel& channel, const std::string& reason);
  void lose(std::size_t node, const std::string& reason);
  void ping();

  Loop& loop_;
  std::deque<Node> nodes_;
  std::deque<Channel> channels_;
  std::deque<Event> events_;
  bool interrupted_ = false;
  bool wake_ = false;
  Subscription heartbeat_;
};

}  // namespace fabricgate::cluster
