#include "sumac/io/parallel_append.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>

#include "sumac/io/parallel.hpp"
#include "sumac/io/system_calls.hpp"

namespace sumac::io {
namespace {

/// It is whole pages of any size.
constexpr i64 kAppendedPiece = 1 << 20;
constexpr i64 kFewestAppendedPieces = 4;
/// More would only wait for each other at the lock on the file's list of pages.
constexpr i64 kMostAppendingThreads = 8;
/// MADV_POPULATE_WRITE, which older headers lack. It fails where a store to the pages would raise SIGBUS.
constexpr int kPopulateForWriting = 23;

/// Elsewhere a page may need room again after it has been given some, and a mapping costs far more than write().
bool is_on_tmpfs(int descriptor) {
  struct statfs system{};
  return fstatfs(descriptor, &system) == 0 && system.f_type == TMPFS_MAGIC;
}

}  // namespace

bool append_in_parallel(int descriptor, u64 offset, const void* bytes, std::size_t size) {
  const Band all{static_cast<i64>(offset), static_cast<i64>(size)};
  if (all.count < kFewestAppendedPieces * kAppendedPiece || thread_count() == 1 || !is_on_tmpfs(descriptor))
    return write_all_at(descriptor, offset, bytes, size);
  if (ftruncate(descriptor, all.end()) != 0) return false;
  const i64 start = all.first - all.first % kAppendedPiece;
  void* const address = mmap(nullptr, all.end() - start, PROT_WRITE | PROT_READ, MAP_SHARED, descriptor, start);
  if (address == MAP_FAILED) return write_all_at(descriptor, offset, bytes, size);
  const auto unmap = [&](std::byte* first) { munmap(first, all.end() - start); };
  const std::unique_ptr<std::byte, decltype(unmap)> mapping(static_cast<std::byte*>(address), unmap);

  std::mutex writing;
  std::atomic<i64> next = start;
  std::atomic<int> error = 0;
  const auto append = [&](i64 first) {
    const Band piece = Band::between(std::max(first, all.first), std::min(first + kAppendedPiece, all.end()));
    const std::byte* const from = static_cast<const std::byte*>(bytes) + (piece.first - all.first);
    std::byte* const pages = mapping.get() + (first - start);
    // write() takes half the time, since it neither clears nor maps the pages. It also says why there are none.
    const std::unique_lock turn(writing, std::try_to_lock);
    if (turn || madvise(pages, piece.end() - first, kPopulateForWriting) != 0) {
      if (!write_all_at(descriptor, piece.first, from, piece.count)) error = errno;
      return;
    }
    std::memcpy(pages + (piece.first - first), from, piece.count);
    madvise(pages, piece.end() - first, MADV_DONTNEED);  // The file keeps them.
  };
  for_each_band(std::min<i64>(thread_count(), kMostAppendingThreads), 1, [&](Band /*thread*/) {
    for (i64 first = next.fetch_add(kAppendedPiece); first < all.end() && error == 0;
         first = next.fetch_add(kAppendedPiece))
      append(first);
  });
  errno = error;
  return error == 0;
}

}  // namespace sumac::io
