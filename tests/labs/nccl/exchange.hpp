// Passes arrays between a communicator's ranks, over a Unix socket for each sender and receiver.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "floats.hpp"

namespace lab {

class Socket {
 public:
  // Takes over the descriptor. Throws if it is negative.
  explicit Socket(int descriptor);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

struct Message {
  int peer = 0;
  Floats values;
};

class Exchange {
 public:
  // `name` is the same on all of the ranks, and on no others.
  Exchange(std::string name, int rank, int ranks);

  int rank() const { return rank_; }
  int ranks() const { return ranks_; }

  // Sends at most one message to each peer, and returns one from each of `senders`. It takes no less time than
  // `bus_bytes` need at the lowest `busbw_gbs` of this rank and those senders. Throws if a peer is lost.
  std::vector<Floats> pass(const std::vector<Message>& messages, const std::vector<int>& senders, double bus_bytes,
                           double busbw_gbs);

 private:
  int socket_to(int peer);
  int socket_from(int peer);

  std::string name_;
  int rank_;
  int ranks_;
  Socket listener_;
  std::map<int, Socket> outgoing_;
  std::map<int, Socket> incoming_;
};

}  // namespace lab
