#include "fleet/fleet.hpp"

#include <csignal>
#include <utility>

#include "fabricgate/text.hpp"

namespace fabricgate {
namespace {

// Silence is counted in pings, not in time, so that a core that was itself held up loses no node.
constexpr int ping_seconds = 3;
constexpr int most_unanswered_pings = 10;
constexpr double farewell_seconds = 4;

}  // namespace

Fleet::Fleet(Loop& loop) : loop_(loop) {
  ping();
}

Fleet::~Fleet() {
  for (Child& child : children_) child.input().close();
  loop_.run_until([this] { return std::ranges::none_of(children_, &Child::running); }, from_now(farewell_seconds));
}

void Fleet::add(const std::string& name, const Command& command) {
  const std::size_t index = nodes_.size();
  const auto complain = [this, index](std::string_view line) {
    if (!trim(line).empty()) nodes_[index].last_complaint = trim(line).substr(0, 300);
  };
  const auto hear = [this, index](std::string_view line) {
    if (auto message = from_line(line)) receive(index, std::move(*message));
  };
  const auto end = [this, index](const Exit& exit) {
    const std::string& complaint = nodes_[index].last_complaint;
    lose(index, "its channel " + exit.words + (complaint.empty() ? "" : ": " + complaint));
  };
  Child& child = children_.emplace_back(loop_, command, Child::Handlers{hear, complain, end}, SIGTERM);
  nodes_.push_back({.name = name, .send = [&child](const Message& message) { child.input().write(to_line(message)); }});
}

void Fleet::send(std::size_t node, const Message& message) {
  if (nodes_[node].loss.empty()) nodes_[node].send(message);
}

std::optional<Fleet::Event> Fleet::next(Clock::time_point deadline) {
  loop_.run_until([this] { return !events_.empty() || wake_; }, deadline);
  if (std::exchange(wake_, false) || events_.empty()) return std::nullopt;
  Event event = std::move(events_.front());
  events_.pop_front();
  return event;
}

void Fleet::receive(std::size_t node, Message message) {
  if (!nodes_[node].loss.empty()) return;
  nodes_[node].unanswered_pings = 0;
  if (message.kind == Kind::lost) return lose(node, message.text);
  if (message.kind == Kind::hello) {
    nodes_[node].greeted = true;
    if (message.number != protocol_version) lose(node, "its fabricgate-agent is from another release");
  } else if (message.kind != Kind::pong) {
    events_.push_back({node, std::move(message)});
  }
}

void Fleet::lose(std::size_t node, const std::string& reason) {
  if (!nodes_[node].loss.empty()) return;
  nodes_[node].loss = reason;
  events_.push_back({node, {.kind = Kind::lost, .text = reason}});
}

void Fleet::ping() {
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (!nodes_[node].greeted) continue;
    if (++nodes_[node].unanswered_pings > most_unanswered_pings) {
      lose(node, "its agent has not answered for " + std::to_string(ping_seconds * most_unanswered_pings) + " s");
    }
    send(node, {.kind = Kind::ping});
  }
  heartbeat_ = loop_.after(ping_seconds, [this] { ping(); });
}

}  // namespace fabricgate
