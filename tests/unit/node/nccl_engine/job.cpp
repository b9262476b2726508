#include "job.hpp"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "base/error.hpp"
#include "node/engines/nccl/nccl_engine.hpp"
#include "support/idle_control.hpp"

namespace fabricgate::test {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

std::string read(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

void write(const fs::path& file, const std::string& text) {
  fs::create_directories(file.parent_path());
  const fs::path draft = file.string() + ".draft";
  std::ofstream(draft) << text;
  fs::rename(draft, file);
}

class FileControl : public testing::IdleControl {
 public:
  FileControl(fs::path folder, const RankSpec& spec, double stop_after_seconds)
      : store_(std::move(folder)),
        own_(store_ / std::to_string(spec.rank)),
        spec_(spec),
        stop_after_(stop_after_seconds) {}

  void publish(const std::string& key, const std::string& text) override { write(store_ / key, text); }

  std::string lookup(const std::string& key) override {
    while (!fs::exists(store_ / key)) {
      if (stop_requested()) throw Error("rank.stopped", "stopped while waiting for " + key);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    return read(store_ / key);
  }

  std::uint64_t minimum(const std::string& key, std::uint64_t value) override {
    publish(key + "." + std::to_string(spec_.rank), std::to_string(value));
    for (int rank = 0; rank < spec_.ranks; ++rank) {
      value = std::min<std::uint64_t>(value, std::stoull(lookup(key + "." + std::to_string(rank))));
    }
    return value;
  }

  void announce(const Identity& it) override {
    write(own_ / "identity", std::to_string(it.device) + "|" + it.bus_id + "|" + it.name + "|" + it.library);
  }
  void reduced(std::uint64_t max_bytes) override { write(own_ / "reduced", std::to_string(max_bytes)); }
  void connected(const HostLink&) override { throw std::logic_error("the nccl engine has no links of its own"); }
  void measured(const Measurement& row) override {
    std::ofstream(own_ / "rows", std::ios::app)
        << row.bytes << ' ' << row.out_of_place.time_us << ' ' << row.out_of_place.wrong << ' ' << row.in_place.time_us
        << ' ' << row.in_place.wrong << '\n';
  }
  bool stop_requested() const override { return Clock::now() - start_ > stop_after_; }

 private:
  fs::path store_;
  fs::path own_;
  RankSpec spec_;
  std::chrono::duration<double> stop_after_;
  Clock::time_point start_ = Clock::now();
};

Outcome read_outcome(const fs::path& folder) {
  Outcome outcome{.error = fs::exists(folder / "error") ? read(folder / "error") : "killed",
                  .message = read(folder / "message"),
                  .identity = read(folder / "identity"),
                  .log = read(folder / "log")};
  std::ifstream(folder / "reduced") >> outcome.reduced;
  std::ifstream rows(folder / "rows");
  for (Measurement row; rows >> row.bytes >> row.out_of_place.time_us >> row.out_of_place.wrong >>
                        row.in_place.time_us >> row.in_place.wrong;) {
    outcome.rows.push_back(row);
  }
  return outcome;
}

}  // namespace

Job::Job() {
  std::string name = fs::temp_directory_path() / "nccl-engine-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  folder_ = name;
  fs::create_directory(folder_ / "exchange");
}

Job::~Job() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Job::stage(const std::string& path, const std::string& text) const {
  write(folder_ / "root" / path, text + "\n");
}

void Job::stage_link(const std::string& path, const std::string& target) const {
  const fs::path link = folder_ / "root" / path;
  fs::create_directories(link.parent_path());
  fs::create_symlink(folder_ / "root" / target, link);
}

bool Job::left_files_behind() const {
  return !fs::is_empty(folder_ / "exchange");
}

pid_t Job::start(int rank, const std::function<void()>& work) const {
  const fs::path own = folder_ / "run" / std::to_string(rank);
  fs::create_directories(own);
  std::fflush(nullptr);
  if (const pid_t child = fork(); child != 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (std::freopen((own / "log").c_str(), "w", stdout) == nullptr) _exit(1);
  Env all = env_of_rank.contains(rank) ? env_of_rank.at(rank) : Env{};
  all.insert(env.begin(), env.end());
  all.insert({{"STANDIN_DIR", folder_ / "exchange"},
              {"FABRICGATE_STAGED_ROOT", folder_ / "root"},
              {"FABRICGATE_STAGED_HOST", "host" + std::to_string(rank / spec.local_ranks)}});
  clearenv();
  for (const auto& [name, value] : all) setenv(name.c_str(), value.c_str(), 1);
  try {
    // Load each library by path first. The engine's later dlopen of the soname then finds this copy.
    for (const std::string& library : libraries) {
      if (dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) throw Error("test.library", dlerror());
    }
    work();
    write(own / "error", "");
  } catch (const std::exception& error) {
    const auto* const known = dynamic_cast<const Error*>(&error);
    write(own / "error", known != nullptr ? known->id() : "test.exception");
    write(own / "message", error.what());
  }
  _exit(0);
}

std::vector<Outcome> Job::run() const {
  fs::remove_all(folder_ / "run");
  RankSpec own = spec;
  own.ranks = hosts * spec.local_ranks;
  std::vector<pid_t> children;
  for (own.rank = 0; own.rank < own.ranks; ++own.rank) {
    own.local_rank = own.rank % spec.local_ranks;
    children.push_back(start(own.rank, [&] {
      FileControl control(folder_ / "run", own, stop_after_seconds);
      node::run_nccl_rank(own, control);
    }));
  }
  std::vector<pid_t> frozen;
  std::vector<Outcome> outcomes;
  for (const pid_t child : children) {
    int status = 0;
    waitpid(child, &status, WUNTRACED);
    if (WIFSTOPPED(status)) frozen.push_back(child);
    outcomes.push_back(read_outcome(folder_ / "run" / std::to_string(outcomes.size())));
  }
  for (const pid_t child : frozen) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  return outcomes;
}

std::string Job::in_child(const std::function<std::string()>& probe) const {
  fs::remove_all(folder_ / "run");
  waitpid(start(0, [&] { write(folder_ / "run/0/message", probe()); }), nullptr, 0);
  const Outcome outcome = read_outcome(folder_ / "run/0");
  return outcome.error.empty() ? outcome.message : outcome.error + ": " + outcome.message;
}

}  // namespace fabricgate::test
