#include "cluster/fleet/fleet.hpp"

#include <csignal>
#include <filesystem>
#include <utility>

#include "base/error.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

// Timeouts count unanswered pings instead of elapsed time, so that a pause in the core itself does not mark nodes as
// lost. A relay times out before the nodes behind it, which would otherwise be blamed for the relay's silence.
constexpr int ping_seconds = 3;
constexpr int pings_for_channel = 8;
constexpr int pings_for_node = 10;
constexpr int pings_for_start = 40;
constexpr double shutdown_seconds = 4;
constexpr const char* other_release = "its fabricgate-agent is from a different release of fabricgate";

std::string silence(int pings) {
  return "it has not answered for " + std::to_string(ping_seconds * pings) + " s";
}

}  // namespace

Fleet::Fleet(Loop& loop) : loop_(loop) {
  ping();
}

Fleet::~Fleet() {
  for (Channel& channel : channels_) channel.child->input().close();
  const auto runs = [](const Channel& channel) { return channel.child->running(); };
  const auto all_ended = [&] { return std::ranges::none_of(channels_, runs); };
  // Try SIGTERM before SIGKILL. A client such as srun ends its remote command on SIGTERM, but may leave the command
  // running if it is killed.
  if (loop_.run_until(all_ended, from_now(shutdown_seconds))) return;
  for (const Channel& channel : channels_) channel.child->signal(SIGTERM);
  loop_.run_until(all_ended, from_now(1));
}

void Fleet::add(const std::string& name, const Command& command, Bootstrap bootstrap) {
  open(command, std::move(bootstrap), {{name}}, std::nullopt);
}

void Fleet::add_relay(const Command& command, const std::vector<Peer>& peers, const std::string& secret,
                      double connect_seconds, Bootstrap bootstrap) {
  open(command, std::move(bootstrap), peers,
       Message{
           .kind = Kind::route, .key = secret, .number = static_cast<std::uint64_t>(connect_seconds), .peers = peers});
}

void Fleet::add_lost(const std::string& name, const std::string& reason) {
  nodes_.push_back({.name = name});
  lose(nodes_.size() - 1, reason.empty() ? "no agent started" : reason);
}

void Fleet::open(const Command& command, Bootstrap bootstrap, const std::vector<Peer>& peers,
                 std::optional<Message> route) {
  Channel& channel = channels_.emplace_back();
  channel.first_node = nodes_.size();
  channel.node_count = peers.size();
  channel.route = std::move(route);
  channel.bootstrap = std::move(bootstrap);
  const auto on_error = [&channel](std::string_view line) {
    if (!trim(line).empty()) channel.last_error = trim(line).substr(0, 300);
  };
  const std::string program = std::filesystem::path(command.arguments.at(0)).filename().string();
  const auto on_exit = [this, &channel, program](const Exit& exit) {
    lose(channel, program + " " + exit.words + (channel.last_error.empty() ? "" : ": " + channel.last_error));
  };
  try {
    channel.child.emplace(
        loop_, command,
        Child::Handlers{.on_output = [this, &channel](std::string_view line) { read_line(channel, line); },
                        .on_error = on_error,
                        .on_exit = on_exit},
        SIGTERM);
  } catch (const Error&) {
    channels_.pop_back();
    throw;
  }
  for (const Peer& peer : peers) nodes_.push_back({.name = peer.name, .channel = &channel});
}

std::size_t Fleet::starting() const {
  const auto starts = [](const Channel& channel) { return !channel.greeted && !channel.lost; };
  return static_cast<std::size_t>(std::ranges::count_if(channels_, starts));
}

void Fleet::send(std::size_t index, const Message& message) {
  Node& node = nodes_[index];
  if (!node.loss.empty()) return;
  node.queued +=
      node.channel->route ? address_line(index - node.channel->first_node, to_line(message)) : to_line(message);
  if (node.greeted) node.channel->child->input().write(std::exchange(node.queued, {}));
}

std::optional<Fleet::Event> Fleet::next(Clock::time_point deadline) {
  loop_.run_until([this] { return !events_.empty() || wake_; }, deadline);
  if (std::exchange(wake_, false) || events_.empty()) return std::nullopt;
  Event event = std::move(events_.front());
  events_.pop_front();
  return event;
}

void Fleet::read_line(Channel& channel, std::string_view line) try {
  const auto peer = channel.route ? take_address(line) : 0;
  auto message = from_line(line);
  if (!message) {
    if (!channel.greeted && channel.bootstrap) channel.child->input().write_shared(channel.bootstrap(line));
    return;
  }
  channel.unanswered_pings = 0;
  if (!std::exchange(channel.greeted, true) && channel.route) {
    if (message->number != protocol_version) return lose(channel, other_release);
    channel.child->input().write(to_line(*channel.route));
  }
  if (peer && *peer < channel.node_count) receive(channel.first_node + *peer, std::move(*message));
} catch (const Error& error) {
  lose(channel, error.what() + (". " + error.remedy()));
}

void Fleet::receive(std::size_t index, Message message) {
  Node& node = nodes_[index];
  if (!node.loss.empty()) return;
  node.unanswered_pings = 0;
  if (message.kind == Kind::lost) return lose(index, message.text);
  if (message.kind == Kind::hello) {
    if (message.number != protocol_version) return lose(index, other_release);
    node.greeted = true;
    node.channel->child->input().write(std::exchange(node.queued, {}));
  } else if (message.kind != Kind::pong) {
    events_.push_back({index, std::move(message)});
  }
}

void Fleet::lose(Channel& channel, const std::string& reason) {
  channel.lost = true;
  channel.child->input().close();
  for (std::size_t peer = 0; peer < channel.node_count; ++peer)
    lose(channel.first_node + peer, peer == 0 ? reason : behind_lost_relay);
}

void Fleet::lose(std::size_t node, const std::string& reason) {
  if (!nodes_[node].loss.empty()) return;
  nodes_[node].loss = reason;
  events_.push_back({node, {.kind = Kind::lost, .text = reason}});
}

void Fleet::ping() {
  for (Channel& channel : channels_) {
    const int limit = channel.greeted ? pings_for_channel : pings_for_start;
    if (++channel.unanswered_pings > limit && !channel.lost) lose(channel, silence(limit));
    if (channel.greeted && channel.route) channel.child->input().write(to_line({.kind = Kind::ping}));
  }
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (!nodes_[node].greeted) continue;
    if (++nodes_[node].unanswered_pings > pings_for_node) lose(node, silence(pings_for_node));
    send(node, {.kind = Kind::ping});
  }
  heartbeat_ = loop_.after(ping_seconds, [this] { ping(); });
}

}  // namespace fabricgate::cluster
