// Feeds any bytes through the readers of pickles, flight-recorder dumps and RAS reports, and joins what they read.
#include "base/error.hpp"
#include "judge/hang/hang_files.hpp"
#include "judge/hang/hangs.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace fabricgate;
  // One input holds the files of several ranks.
  constexpr std::string_view separator = "<next file>";
  judge::HangEvidence evidence;
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  for (int rank = 0; !rest.empty(); ++rank) {
    const std::string_view file = rest.substr(0, rest.find(separator));
    rest.remove_prefix(std::min(file.size() + separator.size(), rest.size()));
    const std::string name = "trace_rank_" + std::to_string(rank);
    try {
      judge::read_hang_file(file, !judge::is_hang_json(file), name, evidence);
    } catch (const Error&) {
      judge::add_unreadable_dump(name, evidence);
    }
  }
  for (const judge::JobHang& job : judge::find_hangs(evidence, nullptr)) {
    if (job.finding.node || job.finding.message.empty()) __builtin_trap();
  }
  return 0;
}
