#pragma once

#include <functional>

#include "judge/logs/log_reader.hpp"

namespace fabricgate::judge {

struct LogFiles {
  // A file that held no evidence.
  struct Barren {
    Finding finding;
    bool named = false;  // by the user, not found in a folder
  };

  std::vector<Run> runs;
  std::vector<Barren> barren;
};

// Is offered each text file that holds nothing of NCCL's, and says whether it made something of it.
using ClaimText = std::function<bool(const std::string& source, const std::string& text)>;

// Streams files, folders and standard input ("-"). Throws Error for one that cannot be read or is past a limit.
LogFiles read_log_files(const std::vector<std::string>& paths, const PatternSet& watched,
                        const ClaimText& criteria = {});

}  // namespace fabricgate::judge
