// What the OpenEXR reader's files share.
#pragma once

#include <Iex.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfPartType.h>

#include "sumac/io/cursor.hpp"
#include "sumac/io/decoder.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {

class ExrStream : public Imf::IStream {
 public:
  explicit ExrStream(const Source& source) : Imf::IStream("input"), cursor_(source) {}

  bool read(char* bytes, int size) override {
    if (size < 0 || std::cmp_less(cursor_.read(std::as_writable_bytes(std::span(bytes, size))), size))
      throw Iex::InputExc("It ends early.");
    return cursor_.position() < cursor_.source().bytes.size();
  }
  uint64_t tellg() override { return cursor_.position(); }
  void seekg(uint64_t position) override { cursor_.seek(position); }

 private:
  Cursor cursor_;
};

/// Runs `work`, and turns the library's errors into ours.
template <class Work>
auto reading_exr(const Work& work) {
  try {
    return work();
  } catch (const Iex::BaseExc& error) {
    throw Error("the OpenEXR data is cut short or damaged ({}). Copy or export it again", trim(error.what(), " ."));
  }
}

inline bool is_tiled(const Imf::Header& header) {
  return header.hasType() ? Imf::isTiled(header.type()) : header.hasTileDescription();
}

/// One part of a file, and the channels that it is read as.
struct ExrPart {
  Source source;
  int number;
  /// Whether the file is of the kind that has parts.
  bool is_among_others;
  /// Where its table of offsets starts.
  i64 table;
  Imf::Header header;
  std::vector<std::string> names;
  std::vector<DType> types;
  /// Whether each is the sum of two of the file's.
  bool has_residuals;
};

Decoding decode_exr(const ExrPart& part, const Request& request);

}  // namespace sumac::io
