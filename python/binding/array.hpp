// The samples of a Python object, as the engine takes them.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "sumac/api/cpp/term.hpp"

namespace sumac::python {

/// The axes of an array, in the order of Lengths. `n` counts separate images.
inline constexpr std::string_view kLetters = "xyzcn";
using Lengths = std::array<i64, kLetters.size()>;

class Array {
 public:
  /// Someone else's memory, which `keeper` keeps. `letters`, `lengths` and `strides` have an entry for each of its
  /// axes, and strides count samples.
  struct Memory {
    const void* samples;
    DType type;
    v1::Device device;
    std::span<const i64> lengths;
    std::span<const i64> strides;
    std::shared_ptr<const void> keeper;
  };

  Array(const std::string& name, const Memory& memory, std::string letters);
  explicit Array(const v1::Image& of_file);

  const std::string& letters() const { return letters_; }
  const Lengths& lengths() const { return lengths_; }
  i64 images() const { return lengths_.back(); }
  v1::Device device() const { return device_; }
  /// Of one image.
  const ImageInfo& info() const { return info_; }

  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(first_); }
  /// Its layout at another address, whose memory the caller keeps.
  Array at(std::uintptr_t address) const;

  /// A lone image serves for every number.
  v1::Image image(i64 number, bool writable = false) const;
  /// So many 2D images, as the slices of one volume.
  v1::Image stack(i64 count, bool writable = false) const;
  /// From its lowest sample to its highest.
  Buffer memory() const;

  /// Itself, or a copy if writing one image of `output` could change another image of this.
  Array safe_from(const Array& output) const;

 private:
  void require_aligned() const;
  v1::Image wrapped(ImageInfo info, const std::byte* first, i64 z_stride, bool writable) const;

  std::string letters_;
  Lengths lengths_{1, 1, 1, 1, 1};
  Lengths strides_{};
  ImageInfo info_;
  v1::Device device_;
  const std::byte* first_ = nullptr;
  std::shared_ptr<const void> keeper_;
  /// In place of memory of the caller's.
  std::optional<v1::Image> file_;
};

/// "the CPU" or "cuda:0".
std::string name_of(v1::Device device);

}  // namespace sumac::python
