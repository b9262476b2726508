#pragma once

#include <deque>

#include "base/process/child.hpp"
#include "model/protocol/message.hpp"

namespace fabricgate::cluster {

// The core's channels to its agents. Destroying it ends them, and their ranks.
class Fleet {
 public:
  struct Event {
    std::size_t node = 0;
    Message message;  // after one of Kind::lost, that node says no more
  };

  // Answers a line that the command prints before its agent runs, with bytes for its input. It may throw Error.
  using Bootstrap = std::function<std::string(std::string_view line)>;

  // The loss of each node but the first when their relay is lost.
  static constexpr const char* behind_lost_relay = "its relay was lost";

  explicit Fleet(Loop& loop);
  ~Fleet();

  // Adds a node whose agent is on the command's standard input and output.
  void add(const std::string& name, const Command& command, Bootstrap bootstrap = {});

  // Adds nodes whose agents listen on TCP, reached through one `fabricgate-agent relay` on the command's standard input
  // and output. The relay must be on the first of them.
  void add_relay(const Command& command, const std::vector<Peer>& peers, const std::string& secret,
                 double connect_seconds = 20, Bootstrap bootstrap = {});

  // Adds a node on which no agent came up.
  void add_lost(const std::string& name, const std::string& reason);

  std::size_t size() const { return nodes_.size(); }
  const std::string& name(std::size_t node) const { return nodes_[node].name; }
  // Why the node was lost; empty while it is not.
  const std::string& loss(std::size_t node) const { return nodes_[node].loss; }
  // How many commands have neither brought up their agent nor failed.
  std::size_t starting() const;

  // It waits for the node's agent, if that is not up yet.
  void send(std::size_t node, const Message& message);
  // Null at the deadline, and once for an interruption.
  std::optional<Event> next(Clock::time_point deadline);

  // Safe to call from a Loop callback.
  void interrupt() { interrupted_ = wake_ = true; }
  bool interrupted() const { return interrupted_; }
  // Gives a signal that is on its way a moment to arrive.
  bool interrupted_soon() {
    return loop_.run_until([this] { return interrupted_; }, from_now(0.2));
  }

 private:
  // One command, and the nodes behind it.
  struct Channel {
    std::size_t first_node = 0;
    std::size_t node_count = 1;
    std::optional<Message> route;  // for a relay
    Bootstrap bootstrap;
    std::optional<Child> child;
    bool greeted = false;
    bool lost = false;
    int unanswered_pings = 0;
    std::string last_complaint;
  };

  struct Node {
    std::string name;
    Channel* channel = nullptr;  // null if it was lost from the start
    bool greeted = false;
    std::string held;  // lines that wait for its greeting
    int unanswered_pings = 0;
    std::string loss;
  };

  void open(const Command& command, Bootstrap bootstrap, const std::vector<Peer>& peers, std::optional<Message> route);
  void hear(Channel& channel, std::string_view line);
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
