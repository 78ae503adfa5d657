// Arrays that come only in order, from a decompressor, a parser or a pipe.
#pragma once

#include <functional>
#include <memory>

#include "sumac/io/decoder.hpp"

namespace sumac::io {

/// One pass through an array, in units of one size: bytes, samples, points or rows.
class Records {
 public:
  explicit Records(i64 size) : size_(size) {}
  virtual ~Records() = default;
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;

  i64 size() const { return size_; }

  virtual void read(std::byte* into, i64 count) = 0;
  /// By default it reads them.
  virtual void skip(i64 count);
  /// Makes sure that what was read was sound. By default it goes through the records that are left, as only their end
  /// shows a cut or a failed checksum.
  virtual void finish(i64 left) { skip(left); }

 private:
  i64 size_;
};

struct RecordSource {
  /// Starts a pass.
  std::function<std::unique_ptr<Records>()> open;
  i64 count = 0;
  /// What a pass keeps resident, and room for one record.
  u64 working_bytes = 0;
  Reader::Access access = Reader::Access::Forward;
};

/// An array that is not whole pixels in raster order is first copied whole, to memory or to $TMPDIR.
Decoding decode_records(RecordSource records, const Layout& series, const Request& request);

}  // namespace sumac::io
