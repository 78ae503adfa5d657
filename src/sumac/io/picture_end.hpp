// Where one picture of a stream ends.
#pragma once

#include <optional>
#include <string_view>

#include "sumac/core/samples.hpp"

namespace sumac::io {

/// Whether bytes start as a PNG or a binary PNM does. It takes two to tell.
bool starts_picture(std::string_view bytes);

/// Goes through a picture by runs of bytes: a PNG's chunks, or the whole of a PNM.
class PictureEnd {
 public:
  /// `ahead` follows the runs so far. Gives 0 if more of it is needed, and nothing if it is no such picture.
  std::optional<u64> next_run(std::string_view ahead);
  bool is_reached() const { return is_reached_; }

 private:
  bool is_in_png_ = false;
  bool is_reached_ = false;
};

}  // namespace sumac::io
