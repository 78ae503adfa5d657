// Reads and writes that go on until they are complete. Each returns false with errno set.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "sumac/core/error.hpp"
#include "sumac/io/descriptor.hpp"

namespace sumac::io {

/// After a call that failed. It waits for a descriptor that its other users have made non-blocking.
inline bool may_try_again(int descriptor, short event) {
  pollfd awaited{descriptor, event, 0};
  return (errno == EAGAIN && poll(&awaited, 1, -1) > 0) || errno == EINTR;
}

/// `transfer` takes the number of bytes that are done, and returns what read() or write() does. Throws Error if
/// `bytes` is a mapped input that has been cut short.
template <class Transfer>
bool transfer_all(int descriptor, short event, const void* bytes, std::size_t size, const Transfer& transfer) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = transfer(done);
    if (count == 0) errno = EIO;
    if (count < 0 && errno == EFAULT) {
      if (const auto message = failure_of_mapping(bytes)) throw Error("{}", *message);
      errno = EFAULT;
    }
    if (count <= 0 && !may_try_again(descriptor, event)) return false;
    if (count > 0) done += count;
  }
  return true;
}

inline bool write_all(int descriptor, const void* bytes, std::size_t size) {
  return transfer_all(descriptor, POLLOUT, bytes, size, [&](std::size_t done) {
    return ::write(descriptor, static_cast<const char*>(bytes) + done, size - done);
  });
}

inline bool write_all_at(int descriptor, u64 offset, const void* bytes, std::size_t size) {
  return transfer_all(descriptor, POLLOUT, bytes, size, [&](std::size_t done) {
    return pwrite(descriptor, static_cast<const char*>(bytes) + done, size - done, static_cast<off_t>(offset + done));
  });
}

inline bool read_all_at(int descriptor, u64 offset, void* bytes, std::size_t size) {
  return transfer_all(descriptor, POLLIN, bytes, size, [&](std::size_t done) {
    return pread(descriptor, static_cast<char*>(bytes) + done, size - done, static_cast<off_t>(offset + done));
  });
}

}  // namespace sumac::io
