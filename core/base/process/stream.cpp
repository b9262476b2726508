#include "base/process/stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <utility>

namespace fabricgate::inline base {

Stream::Stream(Loop& loop, int descriptor) : loop_(loop), descriptor_(descriptor) {
  fcntl(descriptor_, F_SETFL, fcntl(descriptor_, F_GETFL) | O_NONBLOCK);
}

void Stream::read_lines(LineHandler on_line, Loop::Callback on_end) {
  on_line_ = std::move(on_line);
  on_end_ = std::move(on_end);
  reading_ = loop_.after(0, [this] { keep_reading(); });
}

Stream::Progress Stream::read_some() {
  std::array<char, 65536> block;
  const ssize_t length = read(descriptor_, block.data(), block.size());
  if (length < 0 && (errno == EAGAIN || errno == EINTR)) return errno == EAGAIN ? Progress::empty : Progress::more;
  if (length <= 0) return Progress::ended;
  std::string_view rest(block.data(), static_cast<std::size_t>(length));
  for (std::size_t end = 0; descriptor_ >= 0 && (end = rest.find('\n')) != std::string_view::npos;) {
    on_line_(std::exchange(incoming_, {}).append(rest.substr(0, end)));
    rest.remove_prefix(end + 1);
  }
  incoming_ += rest;
  if (descriptor_ >= 0 && incoming_.size() > longest_line_) on_line_(std::exchange(incoming_, {}));
  return Progress::more;
}

// Reads one block per turn of the loop, so that a busy stream cannot starve other streams or timers.
void Stream::keep_reading() {
  const Progress progress = read_some();
  if (descriptor_ < 0) return;
  if (progress == Progress::ended) {
    drain();
    if (on_end_) on_end_();
  } else if (progress == Progress::more) {
    reading_ = loop_.after(0, [this] { keep_reading(); });
  } else {
    reading_ = loop_.when_readable(descriptor_, [this] { keep_reading(); });
  }
}

void Stream::drain() {
  // A grandchild process may keep writing forever, so stop after 64 blocks, which is far more than a pipe holds.
  for (int blocks = 0; blocks < 64 && descriptor_ >= 0 && read_some() == Progress::more;) ++blocks;
  if (descriptor_ >= 0 && !incoming_.empty()) on_line_(std::exchange(incoming_, {}));
  close();
}

void Stream::write(std::string_view bytes) {
  write_shared(std::make_shared<const std::string>(bytes));
}

void Stream::write_shared(SharedBytes bytes) {
  if (descriptor_ < 0 || !bytes || bytes->empty()) return;
  outgoing_.push_back(std::move(bytes));
  if (outgoing_.size() == 1) keep_writing();
}

void Stream::keep_writing() {
  while (!outgoing_.empty()) {
    const std::string_view rest = std::string_view(*outgoing_.front()).substr(written_);
    const ssize_t length = ::write(descriptor_, rest.data(), rest.size());
    if (length == std::ssize(rest)) {
      outgoing_.pop_front();
      written_ = 0;
    } else if (length >= 0) {
      written_ += static_cast<std::size_t>(length);
    } else if (errno == EAGAIN) {
      writing_ = loop_.when_writable(descriptor_, [this] { keep_writing(); });
      return;
    } else if (errno != EINTR) {
      outgoing_.clear();
      written_ = 0;
    }
  }
  if (closing_) close();
}

void Stream::close_when_written() {
  closing_ = true;
  if (outgoing_.empty()) close();
}

void Stream::close() {
  if (descriptor_ < 0) return;
  reading_.reset();
  writing_.reset();
  outgoing_.clear();
  loop_.forget(descriptor_);
  ::close(std::exchange(descriptor_, -1));
}

}  // namespace fabricgate::inline base
