// Files, and parts of files, that are one gzip stream.
#pragma once

#include "sumac/io/records.hpp"

namespace sumac::io {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b\x08"); }

struct Gzipped {
  Source source;
  Band bytes = {0, std::ssize(source.text())};
  /// They make gzip of the bare stream in a ZIP archive.
  std::string before = {};
  std::string after = {};

  static Gzipped from(const Source& source, i64 offset) {
    return {source, Band::between(offset, std::ssize(source.text()))};
  }
};

[[noreturn]] void fail_to_inflate();

/// Up to `count` bytes, as far as they inflate.
std::string inflated_start(const Gzipped& gzip, std::size_t count);
/// The same of a file that may not be compressed.
std::string plain_start(std::string_view bytes, std::size_t count);

/// If `is_exact`, it is an error for more to follow the bytes that are expected.
std::unique_ptr<Records> open_inflating(const Gzipped& gzip, bool is_exact);
/// All of it: in memory if it is small, and otherwise in $TMPDIR.
Source inflated(const Gzipped& gzip, u64 max_memory);

/// Has `decoder` read an array that lies in the inflated bytes.
void set_gzipped_array(Decoder& decoder, const Gzipped& gzip, const Layout& layout, const ReadOptions& options);

}  // namespace sumac::io
