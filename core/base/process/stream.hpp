#pragma once

#include <list>
#include <string>
#include <string_view>

#include "base/process/loop.hpp"

namespace fabricgate::inline base {

using SharedBytes = std::shared_ptr<const std::string>;

// Reads lines from, and writes bytes to, a pipe or socket without blocking. The stream owns the descriptor. A callback
// may close the stream, but must not destroy it.
class Stream {
 public:
  using LineHandler = std::function<void(std::string_view)>;
  static constexpr std::size_t default_line_limit = 16U << 20U;

  Stream(Loop& loop, int descriptor);
  ~Stream() { close(); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  void read_lines(LineHandler on_line, Loop::Callback on_end = {});
  // A line longer than `bytes` is delivered in pieces.
  void limit_lines(std::size_t bytes) { longest_line_ = bytes; }
  // Delivers all input that has arrived, including an unfinished last line, and then closes the stream.
  void drain();

  // Queues the bytes for writing. They are dropped if the other end has closed.
  void write(std::string_view bytes);
  // The same without a copy, for a large text that many streams send.
  void write_shared(SharedBytes bytes);
  void close_when_written();

  void close();

 private:
  enum class Progress { more, empty, ended };
  Progress read_some();
  void keep_reading();
  void keep_writing();

  Loop& loop_;
  int descriptor_;
  LineHandler on_line_;
  Loop::Callback on_end_;
  std::string incoming_;
  std::list<SharedBytes> outgoing_;  // each is released as soon as it is written
  std::size_t longest_line_ = default_line_limit;
  std::size_t written_ = 0;  // how much of the first in `outgoing_` is written
  bool closing_ = false;
  Subscription reading_;
  Subscription writing_;
};

}  // namespace fabricgate::inline base
