// The samples of an NRRD, in any encoding and in any number of files.
#pragma once

#include <string>
#include <vector>

#include "sumac/io/decoder.hpp"

namespace sumac::io {

/// How the samples are stored, in the header's own file or in each data file.
struct NrrdStorage {
  enum class Encoding { Raw, Gzip, Text };

  Encoding encoding = Encoding::Raw;
  DType dtype = DType::U8;
  i64 line_skip = 0;
  /// -1 puts raw data at the end of its file.
  i64 byte_skip = 0;
  /// Relative to the header. If there are none, the samples follow its `header_bytes`.
  std::vector<std::string> files = {};
  i64 header_bytes = 0;
};

/// `layout` is that of all the samples together, once decoded. Throws Error if a file is missing or too short.
Decoding decode_nrrd(const Source& header, const NrrdStorage& storage, const Layout& layout, const Request& request);

/// Undoes the writer's widening of f16.
Decoding as_halves(Decoding floats, const Request& request);

}  // namespace sumac::io
