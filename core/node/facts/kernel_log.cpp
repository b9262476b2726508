#include "node/facts/kernel_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "fabricgate/text.hpp"

namespace fabricgate::node {
namespace {

// One failing job can log the same code thousands of times, so only the latest line of each kind is kept.
using LatestEvents = std::map<std::tuple<std::string, int, std::string, std::optional<bool>>, KernelEvent>;

// A GPU's address is logged without its function, and by old drivers without "PCI:".
std::string full_address(std::string_view logged) {
  if (logged.starts_with("PCI:")) logged.remove_prefix(4);
  return lower(logged) + (contains(logged, ".") ? "" : ".0");
}

// The lines read "NVRM: Xid (PCI:0000:04:00): 74, ..." and "nvidia-nvswitch3: SXid (PCI:0000:05:00.0): 12028, ...".
void add_line(std::string_view line, std::uint64_t sequence, LatestEvents& events) {
  constexpr std::size_t longest_text = 300;
  const std::string_view mark = "Xid (";
  const std::size_t start = line.find(mark);
  const std::size_t end = line.find("): ", start);
  if (end == std::string_view::npos) return;
  const std::vector<std::string> words = split(line.substr(end + 2), " ,");
  const auto code = words.empty() ? std::nullopt : to_number<int>(words.front());
  if (!code) return;
  KernelEvent event{.type = line.substr(0, start).ends_with('S') ? "SXid" : "Xid",
                    .code = *code,
                    .pci = full_address(line.substr(start + mark.size(), end - start - mark.size())),
                    .sequence = sequence,
                    .text = std::string(trim(line.substr(0, longest_text)))};
  if (has(words, "Fatal")) event.fatal = true;
  if (has(words, "Nonfatal") || has(words, "Non-fatal")) event.fatal = false;
  events[{event.type, event.code, event.pci, event.fatal}] = event;
}

// Each read gives one record: "PRIORITY,SEQUENCE,TIME,FLAGS;TEXT". Reading takes nothing out of the log.
bool read_live_log(LatestEvents& events) {
  const int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (log < 0) return false;
  std::array<char, 8192> buffer{};
  ssize_t length = 0;
  // EPIPE means that the oldest records were overwritten meanwhile.
  while ((length = read(log, buffer.data(), buffer.size())) > 0 || (length < 0 && errno == EPIPE)) {
    std::string_view record(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0)));
    record = record.substr(0, record.find('\n'));
    if (!contains(record, "Xid")) continue;
    const std::size_t end = record.find(';');
    const std::vector<std::string> fields = split(record.substr(0, end), ",");
    if (fields.size() > 1) add_line(record.substr(end + 1), to_number<std::uint64_t>(fields[1]).value_or(0), events);
  }
  // The real log has no end of file. A container may have /dev/null in its place.
  const bool complete = length < 0 && errno == EAGAIN;
  close(log);
  return complete;
}

bool read_saved_log(const TreePath& file, LatestEvents& events) {
  const std::optional<std::string> text = file.content();
  std::uint64_t sequence = 0;
  for (const std::string& line : split(text.value_or(""), "\r\n")) add_line(line, sequence++, events);
  return text.has_value();
}

}  // namespace

std::optional<std::vector<KernelEvent>> read_kernel_events(const TreePath& top, bool captured) {
  LatestEvents latest;
  if (!(captured ? read_saved_log(top / "commands/dmesg", latest) : read_live_log(latest))) return std::nullopt;
  std::vector<KernelEvent> events;
  events.reserve(latest.size());
  for (auto& [kind, event] : latest) events.push_back(std::move(event));
  return events;
}

}  // namespace fabricgate::node
