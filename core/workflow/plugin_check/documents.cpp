// The parts of `plugins check` that need the JSON library, which is slow to compile.
#include "base/spelling.hpp"
#include "fabricgate/audit.hpp"
#include "fabricgate/benchmark.hpp"
#include "fabricgate/evidence.hpp"
#include "fabricgate/json.hpp"
#include "fabricgate/pod.hpp"
#include "workflow/plugin_check/replies.hpp"
#include "workflow/plugin_check/report.hpp"

namespace fabricgate::workflow::conformance {
namespace {

// Collects the keys and the enum words of the reply `given` that this release does not know. `known` is the same reply
// after decoding and encoding it again, which drops those keys, and replaces those words or drops their entries.
void compare(const Json& given, const Json& known, const std::string& path, std::vector<std::string>& unknown) {
  const auto field = [&] { return "`" + path.substr(0, path.size() - 1) + "`"; };
  if (given.is_string() && known.is_string() && given != known)
    unknown.push_back("the unknown word " + dump(given) + " in " + field());
  if (given.is_array() && known.is_array() && given.size() > known.size()) {
    unknown.push_back("an unknown word for the `kind` or `role` of an entry in " + field() +
                      ", so that entry is ignored");
  } else if (given.is_array() && known.is_array()) {
    for (std::size_t index = 0; index < std::min(given.size(), known.size()); ++index)
      compare(given[index], known[index], path, unknown);
  }
  if (!given.is_object() || !known.is_object()) return;
  std::vector<std::string> keys;
  keys.reserve(known.size());
  for (auto entry = known.begin(); entry != known.end(); ++entry) keys.push_back(entry.key());
  for (auto entry = given.begin(); entry != given.end(); ++entry) {
    if (known.contains(entry.key())) {
      compare(*entry, known[entry.key()], path + entry.key() + ".", unknown);
    } else {
      unknown.push_back("the unknown field `" + path + entry.key() + "`; " + suggest(entry.key(), keys));
    }
  }
}

std::vector<std::string> unknown_keys(const std::string& reply, const Json& known) {
  std::vector<std::string> unknown;
  compare(Json::parse(reply, nullptr, false), known, "", unknown);
  return unknown;
}

template <class Reply>
std::vector<std::string> unknown_keys(const std::string& reply) try {
  return unknown_keys(reply, to_json(decode<Reply>(reply)));
} catch (const DecodeError&) {
  return {};
}

void collect_finding_ids(const Json& value, bool is_finding, std::vector<std::string>& ids) {
  if (value.is_array()) {
    for (const Json& item : value) collect_finding_ids(item, is_finding, ids);
  }
  if (!value.is_object()) return;
  for (auto entry = value.begin(); entry != value.end(); ++entry) {
    if (is_finding && entry.key() == "id" && entry->is_string()) ids.push_back(entry->get<std::string>());
    collect_finding_ids(*entry, entry.key() == "findings" || entry.key() == "refusal", ids);
  }
}

}  // namespace

std::vector<std::string> finding_ids_in(const std::string& reply) {
  std::vector<std::string> ids;
  collect_finding_ids(Json::parse(reply, nullptr, false), false, ids);
  return ids;
}

std::string encode_note(const Note& note) {
  return encode(note) + "\n";
}

std::optional<Note> decode_note(std::string_view line) try { return decode<Note>(line); } catch (const DecodeError&) {
  return std::nullopt;
}

std::vector<std::string> unknown_fields(const std::string& reply, const Description& read) {
  return unknown_keys(reply, to_json(read));
}

std::vector<std::string> unknown_fields(const std::string& reply, const Samples& read) {
  return unknown_keys(reply, to_json(read));
}

std::vector<std::string> unknown_fields_of_call(const std::string& call, const std::string& reply) {
  if (call == "detect") return unknown_keys<Detection>(reply);
  if (call == "workload") return unknown_keys<Workload>(reply);
  if (call == "assess") return unknown_keys<Assessment>(reply);
  if (call == "examine") return unknown_keys<Examination>(reply);
  if (call == "audit") return unknown_keys<Audit>(reply);
  if (call == "command") return unknown_keys<BenchmarkCommand>(reply);
  if (call == "read_output") return unknown_keys<BenchmarkOutput>(reply);
  if (call == "pod_additions") return unknown_keys<PodAdditions>(reply);
  return {};
}

}  // namespace fabricgate::workflow::conformance
