// The chunks of a PNG file.
#pragma once

#include <string_view>

#include "sumac/core/error.hpp"
#include "sumac/io/cursor.hpp"
#include "sumac/io/formats/png/attributes.hpp"

namespace sumac::io {

[[noreturn]] void fail_as_damaged_png(std::string_view cause);

/// The chunks before and after the pixel data, whose middle it passes over. Throws Error if the file is cut or one of
/// these is damaged, and warns of further pictures.
std::vector<PngChunk> survey_chunks(const Source& source, const Warn& warn);

/// Goes through the chunks, and verifies each before any of it is used. So the rows above a crop's end need no others.
class CheckedChunks {
 public:
  explicit CheckedChunks(const Source& source);

  /// The next piece of the compressed rows; empty at the end.
  std::string_view next_data();
  /// Verifies all that starts before `end`, or else all the rest.
  void check_until(std::size_t end = std::string_view::npos);

 private:
  void check_next();

  Source source_;
  Trail trail_;
  std::size_t position_;
  bool has_ended_ = false;
  std::string_view data_;
};

}  // namespace sumac::io
