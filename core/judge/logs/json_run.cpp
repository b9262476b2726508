#include "judge/logs/json_run.hpp"

#include "base/json_tree.hpp"
#include "fabricgate/text.hpp"

namespace fabricgate::judge {
namespace {

using Fields = std::map<std::string, std::string>;

constexpr Limit longest_rank_list{.most = 256U << 20U, .unit = "bytes for its list of ranks", .memory_share = 32};

// Keeps the scalars that the table needs, as text, under paths such as "out_of_place.bus_bw".
class Collector : public Json::json_sax_t {
 public:
  Fields top;
  std::vector<Fields> devices;
  std::vector<Fields> results;
  std::vector<std::string> errors;

  bool null() override { return keep("N/A"); }
  bool boolean(bool value) override { return keep(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return keep(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return keep(std::to_string(value)); }
  bool number_float(number_float_t, const string_t& text) override { return keep(text); }
  bool string(string_t& text) override { return keep(text); }
  bool binary(binary_t&) override { return false; }
  bool start_array(std::size_t) override { return true; }
  bool end_array() override { return true; }
  bool parse_error(std::size_t, const std::string&, const Json::exception&) override { return false; }

  bool start_object(std::size_t) override {
    if (path_ == Path{"results"}) results.emplace_back();
    if (path_ == Path{"config", "devices"}) devices.emplace_back();
    path_.emplace_back();
    return path_.size() < 16 && results.size() + devices.size() < 500000;
  }
  bool key(string_t& name) override {
    path_.back() = name;
    return true;
  }
  bool end_object() override {
    path_.pop_back();
    return true;
  }

 private:
  using Path = std::vector<std::string>;

  bool keep(std::string text) {
    if (path_.empty() || path_[0] == "env") return true;
    std::ranges::replace(text, '\n', ' ');
    if (path_[0] == "errors") {
      errors.push_back(text);
    } else if (path_[0] == "results" && !results.empty()) {
      results.back().try_emplace(join(Path(path_.begin() + 1, path_.end()), "."), trim(text));
    } else if (path_.size() == 3 && path_[1] == "devices" && !devices.empty()) {
      devices.back()[path_[2]] = trim(text);
    } else {
      top.try_emplace(join(path_, "."), text);  // keeps only the first item of an array: for `args`, the program
    }
    return true;
  }

  Path path_;
};

std::string heading(Collector& run) {
  Fields& top = run.top;
  const bool multiplies = top.contains("config.step_factor");
  std::string text = "# nccl-tests version JSON nccl-library=" + top["nccl_version"] + "\n";
  if (contains(top["args"], "_perf")) text += "# Collective test starting: " + top["args"] + "\n";
  text += "# nThread minBytes " + top["config.minimum_bytes"] + " maxBytes " + top["config.maximum_bytes"] +
          " step: " + (multiplies ? top["config.step_factor"] + "(factor)\n" : top["config.step_bytes"] + "(bytes)\n");
  // The JSON lists only the first GPU of each process, so repeat that entry for the process's other ranks.
  const auto count = [&](const char* key) { return std::clamp(to_number<int>(top[key]).value_or(1), 1, 16); };
  const int per_process = count("config.nthreads") * count("config.ngpus");
  int rank = 0;
  for (Fields& device : run.devices) {
    for (int gpu = 0; gpu < per_process && rank <= 1 << 20; ++gpu) {
      text += "# Rank " + std::to_string(rank++) + " Group " + device["group"] + " Pid " + device["pid"] + " on " +
              device["hostname"] + " device " + device["device"] + " [] " + device["device_info"] + "\n";
      longest_rank_list.check("the JSON output", text.size());
    }
  }
  return text;
}

std::string table(Collector& run) {
  const bool both = run.results.empty() || run.results.front().contains("out_of_place.bus_bw");
  const bool cpu_time = !run.results.empty() && (run.results.front().contains("out_of_place.cpu_time") ||
                                                 run.results.front().contains("in_place.cpu_time"));
  const std::string columns = std::string(cpu_time ? " cputime" : " time") + " algbw busbw #wrong";
  std::string text = "# size count type redop root" + columns + (both ? columns : "") + "\n";
  for (Fields& result : run.results) {
    text +=
        result["size"] + " " + result["count"] + " " + result["type"] + " " + result["redop"] + " " + result["root"];
    for (const std::string half : {"out_of_place.", "in_place."}) {
      text += " " + result[half + (cpu_time ? "cpu_time" : "time")] + " " + result[half + "alg_bw"] + " " +
              result[half + "bus_bw"] + " " + result[half + "nwrong"];
    }
    text += "\n";
  }
  return text;
}

}  // namespace

bool is_json_run(std::string_view start) {
  start = trim(start).substr(0, 4096);
  const auto has_key = [start](std::string_view key) { return contains(start, "\"" + std::string(key) + "\""); };
  return start.starts_with('{') && !start.starts_with("{\"log\":") &&
         std::ranges::any_of(std::array{"args", "env", "nccl_version", "results", "minimum_bytes"}, has_key) &&
         !contains(start, "fabricgate.") && !contains(start, " NCCL INFO ") && !contains(start, "# nThread");
}

std::string json_run_as_text(std::string_view document) {
  Collector run;
  Json::sax_parse(document, &run);
  if (!run.top.contains("nccl_version") && !run.top.contains("config.maximum_bytes") && run.devices.empty() &&
      (run.results.empty() || !run.results.front().contains("size"))) {
    return "";
  }
  std::string text = heading(run) + table(run);
  Fields& top = run.top;
  if (top.contains("out_of_bounds.count")) {
    text += "# Out of bounds values : " + top["out_of_bounds.count"] +
            (top["out_of_bounds.okay"] == "false" ? " FAILED\n" : " OK\n");
  }
  // nccl-tests 2.17.3 to 2.17.8 misspell "bandwidth".
  for (const std::string word : {"bandwidth", "bandwidith"}) {
    const std::string mean = "average_bus_" + word + ".";
    if (top.contains(mean + word))
      text += "# Avg bus bandwidth : " + top[mean + word] + (top[mean + "okay"] == "false" ? " FAILED\n" : "\n");
  }
  for (const std::string& error : run.errors) {
    if (!trim(error).empty()) text += "NCCL WARN " + error + "\n";
  }
  return text;
}

std::optional<std::string> unwrap_container_line(std::string_view line) try {
  const Json entry = parse_json(line, "a container's log line", {16U << 20U});
  if (!entry.is_object() || !entry.contains("log") || !entry["log"].is_string()) return std::nullopt;
  return entry["log"].get<std::string>();
} catch (const DecodeError&) {
  return std::nullopt;
}

}  // namespace fabricgate::judge
