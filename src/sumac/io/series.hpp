// --each: one file as many images.
#pragma once

#include <memory>

#include "sumac/io/reader.hpp"

namespace sumac::io {

struct Decoder;

/// The time points or the slices of a file, whose header is read once for them all.
class Series {
 public:
  /// Slices that do not decode apart are decoded here, to memory or to $TMPDIR.
  Series(const Source& source, const ReadOptions& options);

  /// Their numbers in the file. There are none if it has no time points, or if --frame has chosen one.
  Band members() const { return members_; }
  /// With fewer than two members, every number gives the same image. Any threads may call it.
  Reader open(i64 number) const;

 private:
  void unpack(const Reader& volume);

  std::string name_;
  ReadOptions options_;
  std::shared_ptr<const Decoder> decoder_;
  Band members_;
  /// Where the decoder's first pixel lies in the file.
  Triple corner_{};
};

}  // namespace sumac::io
