#pragma once

#include <string>
#include <string_view>

#include "base/process/loop.hpp"

namespace fabricgate::inline base {

// Lines in and bytes out, over a pipe or a socket that it owns. It never blocks. A callback may close the stream,
// but must not destroy it.
class Stream {
 public:
  using LineHandler = std::function<void(std::string_view)>;
  static constexpr std::size_t usual_longest_line = 16U << 20U;

  Stream(Loop& loop, int descriptor);
  ~Stream() { close(); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  void read_lines(LineHandler on_line, Loop::Callback on_end = {});
  // A longer line is delivered in pieces.
  void limit_lines(std::size_t bytes) { longest_line_ = bytes; }
  // Delivers what has arrived, a last unfinished line too, and closes.
  void drain();

  // What cannot be written, because the other end has gone, is dropped.
  void write(std::string_view bytes);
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
  std::string outgoing_;
  std::size_t longest_line_ = usual_longest_line;
  std::size_t written_ = 0;
  bool closing_ = false;
  Subscription reading_;
  Subscription writing_;
};

}  // namespace fabricgate::inline base
