#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

namespace sumac {

/// A shared handle to bytes, on the host unless a back end made it. Copies refer to the same bytes.
class Buffer {
 public:
  Buffer() = default;
  /// Wraps memory that `owner` keeps alive, such as a mapped file or a device allocation.
  Buffer(std::shared_ptr<void> owner, std::size_t bytes) : owner_(std::move(owner)), bytes_(bytes) {}

  /// Uninitialised host memory on a 64-byte boundary. Large blocks use huge pages, and are recycled because the
  /// first touch of a page costs more than most kernels do. Throws Error when memory runs out.
  static Buffer allocate(std::size_t bytes);

  /// Memory that someone else keeps alive.
  static Buffer borrow(const void* memory, std::size_t bytes) {
    return {{std::shared_ptr<void>(), const_cast<void*>(memory)}, bytes};
  }

  /// How much resident memory allocate() takes for so many bytes.
  static std::size_t footprint(std::size_t bytes);
  /// Hands the blocks that wait to be recycled back to the system.
  static void release_idle();

  /// A part of this buffer that keeps all of it alive.
  Buffer slice(std::size_t offset, std::size_t bytes) const { return {{owner_, data() + offset}, bytes}; }

  std::byte* data() const { return as<std::byte>(); }
  std::size_t size() const { return bytes_; }
  template <class T>
  T* as() const {
    return static_cast<T*>(owner_.get());
  }

 private:
  std::shared_ptr<void> owner_;
  std::size_t bytes_ = 0;
};

inline bool overlap(const Buffer& first, const Buffer& second) {
  return std::less()(first.data(), second.data() + second.size()) &&
         std::less()(second.data(), first.data() + first.size());
}

}  // namespace sumac
