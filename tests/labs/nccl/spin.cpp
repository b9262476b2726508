// Preloaded with host.cpp. NCCL spins while it waits for a peer, which starves that peer where ranks outnumber cores.
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "next.hpp"

ssize_t recv(int socket, void* buffer, size_t size, int flags) {
  static const auto real = LAB_NEXT(recv);
  const ssize_t received = real(socket, buffer, size, flags);
  if (received < 0 && errno == EAGAIN && (flags & MSG_DONTWAIT) != 0) usleep(50);
  return received;
}

// A proxy thread waits like this for the kernel of an empty send or receive, which never runs.
int sched_yield() {
  return usleep(500);
}
