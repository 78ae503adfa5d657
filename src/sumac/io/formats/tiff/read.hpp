// libtiff's input and errors.
#pragma once

#include <tiffio.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sumac/io/cursor.hpp"
#include "sumac/io/decoder.hpp"
#include "sumac/io/formats/tiff/tags.hpp"

namespace sumac::io {

/// A libtiff handle. libtiff carries on after many errors, so this keeps the first for check() to throw.
class Tiff {
 public:
  /// libtiff takes in a strip whole, even to decode one line of it, unless it may use the mapping.
  enum class Reading { Copied, Mapped };

  /// Starts at the first page.
  explicit Tiff(const Source& source, Reading reading = Reading::Copied);
  Tiff(const Tiff&) = delete;
  Tiff& operator=(const Tiff&) = delete;

  TIFF* get() const { return handle_.get(); }
  const Source& source() const { return cursor_.source(); }
  void go_to(u64 directory);
  /// Throws if the call that gave `succeeded` failed, or any before it reported damage.
  void check(bool succeeded = true) const;
  /// The same after reading a directory. It forgives single bad tags, which libtiff skips and many writers make.
  void check_directory(bool succeeded);

  /// A tag of the current page, or its default, or else zero.
  template <class T>
  T field(u32 tag) const {
    T value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }
  std::string text(u32 tag) const;

  struct Entry {
    TIFFDataType type = TIFF_NOTYPE;
    u64 count = 0;
    /// Little-endian. Empty if they are not all in the file.
    std::string bytes = {};
  };
  /// A tag as the file has it, where libtiff would pad or drop it. Its count is 0 if it is absent.
  Entry entry(u32 tag) const;

  /// Resolution, orientation and georeference.
  Geometry geometry() const;

 private:
  void open();
  static int on_error(TIFF* tiff, void* self, const char* module, const char* format, va_list arguments);
  static int on_warning(TIFF* tiff, void* self, const char* module, const char* format, va_list arguments);

  Cursor cursor_;
  Reading reading_;
  bool ran_out_ = false;
  std::string message_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> handle_{nullptr, TIFFCleanup};
};

}  // namespace sumac::io
