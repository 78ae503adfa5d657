// Open files and mapped memory that let go of themselves. Errors here do not name the input.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "sumac/core/samples.hpp"

namespace sumac::io {

/// Throws what errno says.
[[noreturn]] void fail_to_read();

/// For an address that could not be read: if it lies in a mapped file, a message that names that file.
std::optional<std::string> failure_of_mapping(const void* address);

/// Zero only at the end.
std::size_t read_some(int descriptor, std::span<std::byte> bytes);
/// Less than asked for only at the end.
std::size_t read_fully(int descriptor, std::span<std::byte> bytes);

class Descriptor {
 public:
  /// Takes over what open() or dup() returned, and throws if that failed.
  explicit Descriptor(int number);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return number_; }

 private:
  int number_;
};

class Mapping {
 public:
  /// Memory to write to.
  explicit Mapping(std::size_t size);
  /// A part of a file, read-only. It must start on a page.
  Mapping(const Descriptor& file, i64 offset, std::size_t size);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  /// Moves page tables, not bytes.
  void resize(std::size_t size);

  std::byte* data() const { return static_cast<std::byte*>(address_); }
  std::size_t size() const { return size_; }

 private:
  void* address_;
  std::size_t size_;
};

}  // namespace sumac::io
