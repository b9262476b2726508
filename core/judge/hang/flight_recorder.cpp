#include "judge/hang/flight_recorder.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "judge/logs/scan.hpp"

namespace fabricgate::judge {
namespace {

constexpr std::size_t longest_group_name = 200;
constexpr Limit most_groups{4096, "process groups"};
// How many calls are kept on each side of a group's first unfinished one. Keeping all would take gigabytes.
constexpr std::size_t calls_kept = 8;

// One call, which takes several entries if it is a batch of sends and receives.
struct Batch {
  std::size_t first_entry = 0;
  std::size_t last_entry = 0;
  std::int64_t collective = 0;
  std::int64_t p2p = 0;
  bool point_to_point = false;
  CallState state = CallState::queued;
};

// Before PyTorch 2.3, a dump has only the rank's own number for a group.
std::string group_name(const DataView& entry) {
  if (const std::string_view name = entry["process_group"].at(0).text(); !name.empty())
    return std::string(name.substr(0, longest_group_name));
  const std::int64_t number = entry["pg_id"].count().value_or(0);
  return number == 0 ? default_group : "#" + std::to_string(number);
}

CallState state_of(const DataView& entry) {
  const std::string_view state = entry["state"].text();
  if (state == "completed") return CallState::finished;
  if (entry["retired"].count() == 1) return CallState::retired;
  return state == "started" ? CallState::running : CallState::queued;
}

// As in "1,024 Float elements". A call has few tensors, so a longer list is cut short.
std::string size_of(const DataView& entry) {
  constexpr std::size_t most_items = 16;
  const DataView tensors = entry["input_sizes"];
  std::uint64_t total = 0;
  for (std::size_t tensor = 0; tensor < std::min(tensors.size(), most_items); ++tensor) {
    std::uint64_t elements = 1;
    for (std::size_t axis = 0; axis < std::min(tensors.at(tensor).size(), most_items); ++axis)
      elements *= static_cast<std::uint64_t>(tensors.at(tensor).at(axis).count().value_or(0));
    total += elements;
  }
  const std::string_view type = entry["input_dtypes"].at(0).text().substr(0, most_items);
  return counted(total, type.empty() ? "element" : std::string(type) + " element");
}

// The 3 in "nccl:send 2->3" or "nccl:recv 2<-3".
std::optional<int> peer_in(std::string_view name) {
  int peer = 0;
  for (const std::string_view arrow : {"->", "<-"}) {
    if (Scanner{name.substr(0, longest_group_name)}.number_after(arrow, peer)) return peer;
  }
  return std::nullopt;
}

Call call_of(const Batch& batch, const DataView& entries) {
  constexpr std::size_t most_peers = 64;
  Call call{.sequence = batch.point_to_point && batch.p2p != 0 ? batch.p2p : batch.collective,
            .order = static_cast<std::int64_t>(batch.first_entry),
            .point_to_point = batch.point_to_point,
            .is_batch = batch.last_entry > batch.first_entry + 1,
            .state = batch.state};
  const DataView named = entries.at(batch.point_to_point ? batch.first_entry : batch.last_entry);
  name_call(call, named["profiling_name"].text().substr(0, longest_group_name), size_of(named));
  for (std::size_t index = batch.first_entry; index <= std::min(batch.last_entry, batch.first_entry + most_peers);
       ++index) {
    const auto peer = peer_in(entries.at(index)["profiling_name"].text());
    if (peer && !has(call.peers, *peer)) call.peers.push_back(*peer);
  }
  return call;
}

GroupRecord record_of(std::vector<Batch>& batches, const DataView& entries) {
  GroupRecord group;
  for (const Batch& batch : batches) {
    if (batch.point_to_point) continue;
    group.enqueued = std::max(group.enqueued, batch.collective);
    if (batch.state == CallState::finished) group.completed = std::max(group.completed, batch.collective);
  }
  for (Batch& batch : batches) {
    // A group runs its collectives in order. And a rank that made another call is no longer in a retired one.
    const bool was_passed = !batch.point_to_point && batch.collective < group.completed;
    if (was_passed || (batch.state == CallState::retired && batch.last_entry + 1 != entries.size()))
      batch.state = CallState::finished;
  }
  const auto is_finished = [](const Batch& batch) { return batch.state == CallState::finished; };
  const auto open = static_cast<std::size_t>(std::ranges::find_if_not(batches, is_finished) - batches.begin());
  for (std::size_t index = open - std::min(open, calls_kept); index < std::min(batches.size(), open + calls_kept);
       ++index)
    group.calls.push_back(call_of(batches[index], entries));
  return group;
}

void read_entries(const DataView& entries, const std::string& path, Dump& dump) {
  std::map<std::string, std::vector<Batch>> by_group;
  bool any_finished = false;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const DataView entry = entries.at(index);
    auto collective = entry["collective_seq_id"].count();
    if (!collective) collective = entry["seq_id"].count();
    if (!collective) throw DecodeError("not a flight-recorder dump: an entry has no sequence number");
    const Batch own{.first_entry = index,
                    .last_entry = index,
                    .collective = *collective,
                    .p2p = entry["p2p_seq_id"].count().value_or(0),
                    .point_to_point = entry["is_p2p"].count() == 1,
                    .state = state_of(entry)};
    std::vector<Batch>& batches = by_group[group_name(entry)];
    if (batches.empty()) most_groups.check(path, by_group.size());
    // A batch's entries share their numbers, and only its last entry has the batch's state.
    if (batches.empty() || batches.back().collective != own.collective || batches.back().p2p != own.p2p)
      batches.push_back(own);
    batches.back().last_entry = index;
    batches.back().state = own.state;
    any_finished = any_finished || own.state == CallState::finished || index != 0;
  }
  for (auto& [name, batches] : by_group) dump.record.groups[name] = record_of(batches, entries);
  if (entries.size() == 0) return;
  const DataView last = entries.at(entries.size() - 1);
  dump.first_ns = entries.at(0)["time_created_ns"].count().value_or(0);
  dump.last_ns = std::max(dump.first_ns, last["time_created_ns"].count().value_or(0));
  constexpr std::int64_t day_ms = 86'400'000;
  if (!any_finished) dump.waited_ns = std::min(last["timeout_ms"].count().value_or(0), day_ms) * 1'000'000;
  const Call call = call_of(by_group.at(group_name(last)).back(), entries);
  dump.record.source.text =
      fmt::format("the last call is {} #{}, in process group {}", call.operation, call.sequence, group_name(last));
}

// Parses "[0, 1, 2, 3]".
const std::vector<int>& rank_list(std::string_view text, HangEvidence& evidence) {
  if (const auto known = evidence.rank_lists.find(text); known != evidence.rank_lists.end()) return known->second;
  std::vector<int> ranks;
  Scanner scan{text};
  int rank = 0;
  for (bool more = scan.skip("["); more && scan.skip_blanks() && scan.number(rank); more = scan.skip(",")) {
    if (rank >= max_ranks)
      throw DecodeError("damaged: it names a rank past the limit of " + counted(max_ranks, "rank"));
    ranks.push_back(rank);
  }
  return evidence.rank_lists.emplace(text, std::move(ranks)).first->second;
}

// Over Gloo, the list has one group with no name: the newest, with its ranks renumbered from 0.
void read_groups(const DataView& groups, const std::string& path, Dump& dump, HangEvidence& evidence) {
  if (!groups.is_dictionary()) return;
  most_groups.check(path, groups.size());
  Budget text(path, Pickle::largest);
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const std::string name(groups.key_at(index).substr(0, longest_group_name));
    text.spend(groups.at(index)["ranks"].text().size());
    const std::vector<int>& ranks = rank_list(groups.at(index)["ranks"].text(), evidence);
    if (ranks.empty()) continue;
    dump.least_size = std::max(dump.least_size, std::ranges::max(ranks) + 1);
    const bool has_only_default = dump.record.groups.size() == dump.record.groups.count(default_group);
    if (name == default_group || (name.empty() && has_only_default && dump.rank < dump.least_size)) {
      dump.size_is_known = true;
    } else if (!name.empty()) {
      dump.members.emplace_back(name, &ranks);
    }
  }
}

}  // namespace

std::optional<int> rank_in_path(const std::string& path) {
  const std::filesystem::path file(path);
  const std::string folder = file.parent_path().filename();
  for (const std::string& name : {file.filename().string(), matches("rank*", folder) ? folder : ""}) {
    const std::size_t last = name.find_last_of("0123456789");
    if (last == std::string::npos) continue;
    const std::size_t first = name.find_last_not_of("0123456789", last) + 1;
    const auto rank = to_number<int>(std::string_view(name).substr(first, last + 1 - first));
    return rank < max_ranks ? rank : std::nullopt;
  }
  return std::nullopt;
}

void read_dump(const DataView& data, const std::string& path, HangEvidence& evidence) {
  // The first releases wrote only the list of entries. JSON leaves that list out if it is empty.
  const DataView entries = data.is_dictionary() ? data["entries"] : data;
  if (entries.size() == 0 && !data["pg_config"].is_dictionary()) throw DecodeError("not a flight-recorder dump");
  const std::optional<int> rank = rank_in_path(path);
  Dump dump{.rank = rank.value_or(0), .record = {.source = {.file = path, .text = "the rank made no call"}}};
  read_entries(entries, path, dump);
  if (!rank) throw DecodeError("a flight-recorder dump whose name does not give its rank");
  read_groups(data["pg_config"], path, dump, evidence);
  evidence.dumps.push_back(std::move(dump));
}

}  // namespace fabricgate::judge
