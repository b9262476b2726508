#pragma once

#include <functional>

#include "judge/logs/log_reader.hpp"

namespace fabricgate::judge {

struct LogFiles {
  // A file that held no evidence.
  struct UnusableFile {
    Finding finding;
    bool blocks_pass = false;  // it should have held evidence, for example because the user named it
  };

  std::vector<Run> runs;
  HangEvidence hang;
  std::vector<UnusableFile> unusable;
};

// Called with each text file that has no NCCL output, so that a plugin can read it. Returns true if a plugin did.
using OfferText = std::function<bool(const std::string& source, const std::string& text)>;

// Reads files, folders and standard input ("-") as streams. Throws Error if an input is unreadable or exceeds a limit.
LogFiles read_log_files(const std::vector<std::string>& paths, const PatternSet& watched, const OfferText& offer = {});

}  // namespace fabricgate::judge
