// libtiff's output and errors.
#pragma once

#include <tiffio.h>

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "sumac/io/output.hpp"

namespace sumac::io {

/// A libtiff handle for writing. libtiff carries on after many errors, so this keeps the first for check() to throw.
class TiffOutput {
 public:
  TiffOutput(Output& output, bool big);
  ~TiffOutput();
  TiffOutput(const TiffOutput&) = delete;
  TiffOutput& operator=(const TiffOutput&) = delete;

  TIFF* get() const { return handle_.get(); }
  /// Has libtiff, which puts each strip and directory at the file's end, take this for the end.
  void pretend_end(u64 offset) { end_ = offset; }
  /// In the first directory, once that is written.
  void rename_tag(u32 from, u32 to);
  /// Throws if the call that gave `succeeded` failed, or any before it.
  void check(bool succeeded) const;

 private:
  template <class Transfer>
  tmsize_t attempt(tmsize_t size, const Transfer& transfer);
  static int on_error(TIFF* tiff, void* self, const char* module, const char* format, va_list arguments);

  Output& output_;
  u64 position_ = 0;
  std::optional<u64> end_;
  bool closing_ = false;
  std::exception_ptr output_error_;
  std::string message_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> handle_{nullptr, TIFFCleanup};
};

}  // namespace sumac::io
