#include "cluster/launchers/slurm_drain.hpp"

#include <unistd.h>

#include <utility>

#include "base/error.hpp"
#include "base/host_list.hpp"
#include "base/install.hpp"
#include "cluster/launchers/slurm_command.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::cluster {
namespace {

constexpr const char* reservation_prefix = "fabricgate-retest-";

// Waits for its input to close. Then, for each NODE REASON in its arguments, drains the node unless it has a reason.
constexpr const char* guard_script = R"sh(exec >/dev/null 2>&1; cat
while [ $# -gt 0 ]; do
  case $(sinfo -h -a -N -n "$1" -o %E | head -n 1) in
  none | "Not responding" | "") scontrol update "NodeName=$1" State=DRAIN "Reason=$2" ;;
  esac
  shift 2
done)sh";

// Returns why the command failed, or an empty string.
std::string try_scontrol(Loop& loop, std::vector<std::string> arguments, double seconds = slurm_call_seconds) {
  arguments.insert(arguments.begin(), "scontrol");
  const Subprocess::Outcome outcome = call_slurm(loop, std::move(arguments), seconds);
  if (outcome.succeeded()) return "";
  const std::vector<std::string> lines = split(outcome.errors, "\n");
  return lines.empty() ? "scontrol " + outcome.exit.words : lines.front().substr(0, 300);
}

std::vector<std::string> nodes_of(const TextByNode& texts) {
  std::vector<std::string> nodes;
  for (const auto& [node, text] : texts) nodes.push_back(node);
  return nodes;
}

}  // namespace

// Slurm has no command that only asks. But it checks the user before the node's name, so name a node that is not there.
void SlurmScheduler::require_permission() {
  const std::string error = try_scontrol(loop_, {"update", "NodeName=fabricgate-no-such-node", "State=UNDRAIN"});
  if (!contains(error, "Invalid user id") && !contains(error, "Access/permission denied")) return;
  throw Error("drain.not-permitted"_id, "--drain: Slurm does not let this user change nodes (" + error + ")",
              "Run as root, the SlurmUser or a Slurm administrator. Or leave out --drain, and pass the commands in the "
              "report to one of them.");
}

std::map<std::string, Outage> SlurmScheduler::read_outages() {
  const auto states = slurm_node_states(loop_, only_node_, call_seconds_);
  if (states.empty()) {
    throw Error("drain.failed"_id, "cannot tell which nodes are drained, because sinfo listed no node",
                "Check that `sinfo -N` works on this machine.");
  }
  const bool in_job = !environment_value("SLURM_JOB_ID").empty();
  std::map<std::string, Outage> outages;
  for (const auto& [node, now] : states) {
    // "Not responding" is Slurm's own note, not somebody's decision. Such a node may return to service by itself.
    const bool has_reason = !now.reason.empty() && now.reason != "Not responding";
    if (!has_reason && !now.state.starts_with("drain")) continue;
    // A job keeps a node that is drained under it, and cannot add another.
    outages[node] = {.state = now.state,
                     .reason = now.reason,
                     .ours = now.reason.starts_with(own_reason_prefix),
                     .blocks_agents = !in_job,
                     .responds = !contains(now.state, "*")};
  }
  return outages;
}

TextByNode SlurmScheduler::drain(const TextByNode& reasons) {
  TextByNode errors;
  for (const auto& [node, reason] : reasons) {
    const std::string error =
        try_scontrol(loop_, {"update", "NodeName=" + node, "State=DRAIN", "Reason=" + reason}, call_seconds_);
    if (!error.empty()) errors[node] = error;
  }
  return errors;
}

// A node that was switched off for its repair is down as well as drained. RESUME clears both, and UNDRAIN would not.
TextByNode SlurmScheduler::resume(const std::vector<std::string>& nodes) {
  TextByNode errors;
  for (const std::string& node : nodes) {
    const std::string error = try_scontrol(loop_, {"update", "NodeName=" + node, "State=RESUME"});
    if (!error.empty()) errors[node] = error;
  }
  // Until its next ping, Slurm shows a resumed node as not responding. A search that began then would skip the node.
  for (const auto deadline = from_now(5); errors.size() < nodes.size() && Clock::now() < deadline;) {
    auto states = slurm_node_states(loop_);
    if (std::ranges::none_of(nodes, [&](const std::string& node) { return contains(states[node].state, "*"); })) break;
    loop_.run_until([] { return false; }, from_now(0.25));
  }
  return errors;
}

void SlurmScheduler::admit_for_retest(const std::map<std::string, Outage>& nodes) {
  for (const auto& [node, outage] : nodes) {
    if (outage.blocks_agents && outage.responds) admitted_[node] = outage.reason;
  }
}

void SlurmScheduler::borrow(SlurmOptions& job, Clock::time_point deadline) {
  for (const std::string& node : job.nodes) {
    if (admitted_.contains(node)) borrowed_[node] = admitted_.at(node);
  }
  if (borrowed_.empty()) return;
  reserve(job, deadline);
  Command guard{.arguments = {"sh", "-c", guard_script, "fabricgate-guard"}, .unset_env = {"SINFO_*"}};
  for (const auto& [node, reason] : borrowed_) guard.arguments.insert(guard.arguments.end(), {node, reason});
  const auto ignore = [](const auto&) {};
  guard_.emplace(loop_, guard, Child::Handlers{.on_output = ignore, .on_error = ignore, .on_exit = ignore}, 0);
  const TextByNode errors = resume(nodes_of(borrowed_));
  if (errors.empty()) return;
  throw Error("drain.failed"_id,
              "cannot resume " + fold_hosts(nodes_of(errors)) + " for the retest: " + errors.begin()->second,
              "See `scontrol show node " + errors.begin()->first + "`.");
}

// Without a reservation, a job that is already queued would get a node the moment it is resumed. FLEX lets our job use
// other nodes too, and PURGE_COMP removes the reservation if this process is killed.
void SlurmScheduler::reserve(SlurmOptions& job, Clock::time_point deadline) {
  const auto is_reservation = [](const std::string& argument) { return argument.starts_with("--reservation"); };
  if (std::ranges::any_of(job.allocation_arguments, is_reservation)) return;
  const std::string name = reservation_prefix + random_hex(4);
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(deadline - Clock::now()).count() + 2;
  const auto create = [&] {
    return try_scontrol(loop_,
                        {"create", "reservation", "ReservationName=" + name, "Nodes=" + join(nodes_of(borrowed_), ","),
                         "Users=" + std::to_string(getuid()), "StartTime=now", "Duration=" + std::to_string(minutes),
                         "Flags=FLEX,IGNORE_JOBS,PURGE_COMP"});
  };
  std::string error = create();
  if (!error.empty()) {
    delete_unused_reservations();
    error = create();
  }
  if (error.empty()) {
    reservation_ = name;
    job.allocation_arguments.push_back("--reservation=" + name);
    return;
  }
  findings_.push_back({.id = "drain.unreserved"_id,
                       .severity = Severity::warning,
                       .message = "other jobs could have started on " + fold_hosts(nodes_of(borrowed_), 64) +
                                  " before the retest did, because Slurm refused a reservation: " + error});
}

// A retest that was killed leaves its reservation for some minutes. Slurm refuses to delete one that a job is using.
void SlurmScheduler::delete_unused_reservations() {
  const std::string listing = run_slurm(loop_, {"scontrol", "show", "reservation"}).value_or("");
  for (const std::string& word : split(listing, " \n")) {
    if (word.starts_with(std::string("ReservationName=") + reservation_prefix)) try_scontrol(loop_, {"delete", word});
  }
}

void SlurmScheduler::give_back() {
  if (borrowed_.empty()) return;
  try {
    // Somebody may have drained a node while the job was queued, and that reason stays.
    for (const auto& [node, outage] : read_outages()) borrowed_.erase(node);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a suspect node must not stay in service, so try anyway
  }
  const TextByNode errors = drain(borrowed_);
  std::erase_if(borrowed_, [&](const auto& entry) { return !errors.contains(entry.first); });
  if (borrowed_.empty()) guard_.reset();
}

std::vector<Finding> SlurmScheduler::finish() {
  guard_.reset();
  auto states = borrowed_.empty() ? std::map<std::string, SlurmNodeState>() : slurm_node_states(loop_);
  std::erase_if(borrowed_, [&](const auto& entry) { return states[entry.first].state.starts_with("drain"); });
  if (!borrowed_.empty()) {
    findings_.push_back({.id = "drain.failed"_id,
                         .severity = Severity::warning,
                         .message = "could not drain " + fold_hosts(nodes_of(std::exchange(borrowed_, {})), 64) +
                                    " again, after resuming for the retest",
                         .remedy = "Drain each of these nodes that the retest did not clear."});
  }
  const std::string name = std::exchange(reservation_, "");
  if (!name.empty() && !try_scontrol(loop_, {"delete", "ReservationName=" + name}).empty()) {
    findings_.push_back({.id = "drain.failed"_id,
                         .severity = Severity::warning,
                         .message = "could not delete the retest's reservation, which Slurm purges in about 5 minutes",
                         .remedy = "To free its nodes now, run `scontrol delete ReservationName=" + name + "`."});
  }
  return std::exchange(findings_, {});
}

}  // namespace fabricgate::cluster
