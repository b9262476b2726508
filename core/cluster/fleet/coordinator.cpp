#include "cluster/fleet/coordinator.hpp"

#include <algorithm>
#include <csignal>
#include <set>
#include <utility>

#include "base/finding_id.hpp"

namespace fabricgate::cluster {
namespace {

// A healthy rank may report an error before we learn that the faulty rank has exited. So after the first failure,
// collect reports for a moment before stopping the ranks.
constexpr double failure_grace_seconds = 0.5;
constexpr double stopping_seconds = 5;

class Coordinator {
 public:
  Coordinator(Fleet& fleet, const Job& job, const JobListener& listener, Clock::time_point deadline)
      : fleet_(fleet), job_(job), listener_(listener), deadline_(deadline), running_(job.ranks.size()) {
    static int jobs = 0;
    id_ = ++jobs;
    for (const Job::Rank& rank : job.ranks) {
      record_.ranks.push_back({.host = fleet.name(rank.node)});
      record_.collective = rank.launch.spec.collective;
      nodes_.insert(rank.node);
    }
  }

  int id() const { return id_; }
  Clock::time_point due() const { return deadline_; }
  bool finished() const { return running_ == 0 || given_up_; }

  void start() {
    std::map<std::size_t, std::vector<RankLaunch>> by_node;
    for (const Job::Rank& rank : job_.ranks) by_node[rank.node].push_back(rank.launch);
    for (const auto& [node, launches] : by_node) {
      if (fleet_.send(node, {.kind = Kind::start, .job = id_, .launches = launches})) continue;
      lose(node, fleet_.loss(node).empty() ? Fleet::behind_lost_relay : fleet_.loss(node));
    }
  }

  void check_deadline() {
    const bool late = Clock::now() >= deadline_;
    if (stopping_) {
      given_up_ = late;
    } else if (late || fleet_.interrupted()) {
      stop();
    }
  }

  bool failed() const { return failed_; }
  JobRecord take_record() { return std::move(record_); }

  void handle(std::size_t node, Message& message) {
    if (message.kind == Kind::lost) return lose(node, message.text);
    const auto index = static_cast<std::size_t>(message.rank);
    if (message.job != id_ || index >= job_.ranks.size() || job_.ranks[index].node != node) return;
    RankRecord& rank = record_.ranks[index];
    if (message.kind == Kind::started) rank.process = message.number;
    if (message.kind == Kind::log) listener_.on_log(message.rank, message.text);
    if (message.kind == Kind::publish || message.kind == Kind::lookup) share(message);
    if (message.kind == Kind::minimum) vote(message);
    if (message.kind == Kind::reduced) {
      record_.reduced_bytes = message.number;
      record_.out_of_time = !rank.measurements.empty();
    }
    if (message.kind == Kind::done) rank.done = true;
    if (message.identity) rank.identity = message.identity;
    if (message.identity && message.identity->collective != record_.collective) fail();
    if (message.link) rank.links.push_back(*message.link);
    if (message.report) rank.reports.push_back(std::move(*message.report));
    if (message.measurement) {
      rank.measurements.push_back(*message.measurement);
      if (index == 0 && listener_.on_size_measured) listener_.on_size_measured(message.measurement->bytes);
    }
    if (message.failure) {
      // While ranks are being stopped, the slower ones see their peers disappear. Those errors are not real failures.
      rank.failure =
          stopping_ && message.failure->id != "rank.hang"_id ? Finding{.id = "rank.stopped"_id} : message.failure;
      record_.failure_order.push_back(index);
      fail();
    }
    if (message.kind == Kind::exit && rank.running()) {
      --running_;
      rank.exit_status = static_cast<int>(message.number);
      rank.exit_description = message.text;
      rank.ended_by_itself = !stopping_;
      if (!rank.done) fail();
    }
  }

 private:
  struct Vote {
    std::size_t voters = 0;
    std::uint64_t least = UINT64_MAX;
  };

  void share(const Message& message) {
    if (message.kind == Kind::publish) published_[message.key] = message.text;
    if (message.kind == Kind::lookup) lookups_[message.key].push_back(message.rank);
    const auto found = published_.find(message.key);
    if (found == published_.end()) return;
    for (const int rank : std::exchange(lookups_[message.key], {})) {
      fleet_.send(job_.ranks[static_cast<std::size_t>(rank)].node,
                  {.kind = Kind::value, .job = id_, .rank = rank, .key = message.key, .text = found->second});
    }
  }

  void vote(const Message& message) {
    Vote& vote = votes_[message.key];
    vote.least = std::min(vote.least, message.number);
    if (++vote.voters < job_.ranks.size()) return;
    send_to_all({.kind = Kind::value, .job = id_, .rank = -1, .key = message.key, .number = vote.least});
    votes_.erase(message.key);
  }

  void lose(std::size_t node, const std::string& reason) {
    for (std::size_t index = 0; index < job_.ranks.size(); ++index) {
      if (job_.ranks[index].node != node || !record_.ranks[index].running()) continue;
      record_.ranks[index].loss = reason;
      --running_;
      fail();
    }
  }

  void fail() {
    if (failed_ || stopping_) return;
    failed_ = true;
    deadline_ = std::min(deadline_, from_now(failure_grace_seconds));
  }

  void stop() {
    if (!failed_) record_.ending = fleet_.interrupted() ? JobRecord::Ending::interruption : JobRecord::Ending::timeout;
    stopping_ = true;
    deadline_ = from_now(stopping_seconds);
    send_to_all({.kind = Kind::stop, .job = id_});
  }

  void send_to_all(const Message& message) {
    for (const std::size_t node : nodes_) fleet_.send(node, message);
  }

  Fleet& fleet_;
  const Job& job_;
  const JobListener& listener_;
  Clock::time_point deadline_;
  std::size_t running_;
  int id_;
  bool failed_ = false;
  bool stopping_ = false;
  bool given_up_ = false;
  JobRecord record_;
  std::set<std::size_t> nodes_;
  std::map<std::string, std::string> published_;
  std::map<std::string, std::vector<int>> lookups_;
  std::map<std::string, Vote> votes_;
};

}  // namespace

std::vector<JobRecord> run_jobs(Fleet& fleet, const std::vector<JobWithListener>& jobs, Clock::time_point deadline) {
  std::deque<Coordinator> coordinators;
  std::map<int, Coordinator*> active;
  for (const auto& [job, listener] : jobs) {
    Coordinator& coordinator = coordinators.emplace_back(fleet, job, listener, deadline);
    coordinator.start();
    active[coordinator.id()] = &coordinator;
  }
  // There may be thousands of jobs. Scan them all only when a deadline is due or a node is lost, not for every message.
  for (auto due = Clock::now(); !active.empty();) {
    auto event = Clock::now() < due ? fleet.next(due) : std::nullopt;
    if (event && event->message.kind != Kind::lost) {
      const auto found = active.find(event->message.job);
      if (found == active.end()) continue;
      found->second->handle(event->node, event->message);
      due = std::min(due, found->second->due());
      if (found->second->finished()) active.erase(found);
      continue;
    }
    due = Clock::time_point::max();
    for (const auto& [id, coordinator] : active) {
      if (event) coordinator->handle(event->node, event->message);
      if (!coordinator->finished()) coordinator->check_deadline();
      if (!coordinator->finished()) due = std::min(due, coordinator->due());
    }
    std::erase_if(active, [](const auto& entry) { return entry.second->finished(); });
  }
  // A scheduler signals the agents and ranks together with the core, and their exits may arrive before the core's own
  // signal. Wait briefly for that signal before treating the exits as failures.
  const bool signalled = std::ranges::any_of(coordinators, &Coordinator::failed) && fleet.interrupted_soon();
  std::vector<JobRecord> records;
  for (Coordinator& coordinator : coordinators) {
    JobRecord& record = records.emplace_back(coordinator.take_record());
    if (signalled && coordinator.failed()) record.ending = JobRecord::Ending::interruption;
  }
  return records;
}

JobRecord run_job(Fleet& fleet, const Job& job, const JobListener& listener, Clock::time_point deadline) {
  return std::move(run_jobs(fleet, {{job, listener}}, deadline).front());
}

}  // namespace fabricgate::cluster
