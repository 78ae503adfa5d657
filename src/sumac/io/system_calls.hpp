// Reads and writes that go on until they are complete. Each returns false with errno set.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "sumac/core/samples.hpp"

namespace sumac::io {

/// `transfer` takes the number of bytes that are done, and returns what read() or write() does.
template <class Transfer>
bool transfer_all(std::size_t size, const Transfer& transfer) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = transfer(done);
    if (count == 0) errno = EIO;
    if (count <= 0 && errno != EINTR) return false;
    if (count > 0) done += count;
  }
  return true;
}

inline bool write_all(int descriptor, const void* bytes, std::size_t size) {
  return transfer_all(
      size, [&](std::size_t done) { return ::write(descriptor, static_cast<const char*>(bytes) + done, size - done); });
}

inline bool write_all_at(int descriptor, u64 offset, const void* bytes, std::size_t size) {
  return transfer_all(size, [&](std::size_t done) {
    return pwrite(descriptor, static_cast<const char*>(bytes) + done, size - done, static_cast<off_t>(offset + done));
  });
}

inline bool read_all_at(int descriptor, u64 offset, void* bytes, std::size_t size) {
  return transfer_all(size, [&](std::size_t done) {
    return pread(descriptor, static_cast<char*>(bytes) + done, size - done, static_cast<off_t>(offset + done));
  });
}

}  // namespace sumac::io
