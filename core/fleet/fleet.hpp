#pragma once

#include <deque>
#include <list>

#include "channel/child.hpp"
#include "wire/message.hpp"

namespace fabricgate {

// The core's channels to its agents. Destroying it ends them, and their ranks.
class Fleet {
 public:
  struct Event {
    std::size_t node = 0;
    Message message;  // after one of Kind::lost, that node says no more
  };

  explicit Fleet(Loop& loop);
  ~Fleet();

  // Adds a node whose agent is on the command's standard input and output.
  void add(const std::string& name, const Command& command);

  std::size_t size() const { return nodes_.size(); }
  const std::string& name(std::size_t node) const { return nodes_[node].name; }
  // Why the node was lost; empty while it is not.
  const std::string& loss(std::size_t node) const { return nodes_[node].loss; }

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
  struct Node {
    std::string name;
    std::function<void(const Message&)> send;
    bool greeted = false;
    int unanswered_pings = 0;
    std::string last_complaint;
    std::string loss;
  };

  void receive(std::size_t node, Message message);
  void lose(std::size_t node, const std::string& reason);
  void ping();

  Loop& loop_;
  std::deque<Node> nodes_;
  std::list<Child> children_;
  std::deque<Event> events_;
  bool interrupted_ = false;
  bool wake_ = false;
  Subscription heartbeat_;
};

}  // namespace fabricgate
