// A result travels as a header and then parts: an image's bands, runs of a list's rows, or text.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "sumac/core/image.hpp"
#include "sumac/core/list.hpp"
#include "sumac/io/scratch_file.hpp"

namespace sumac::batch {

struct TextHeader {};
/// A list's has no rows.
using ResultHeader = std::variant<TextHeader, ImageInfo, List>;

/// A buffer for each channel or column, or one of text. Only an image's part has layers.
using TakePart = std::function<void(Band layers, std::span<const Buffer> buffers)>;

/// A result that waits for its turn in an output that all items share.
class HeldResult {
 public:
  /// What passes `most_in_memory` goes to a scratch file.
  HeldResult(ResultHeader header, u64 most_in_memory) : header_(std::move(header)), room_(most_in_memory) {}

  const ResultHeader& header() const { return header_; }
  void add(Band layers, std::span<const Buffer> buffers);
  void replay(const TakePart& take) const;

 private:
  struct Part {
    Band layers;
    /// If it is in the scratch file, they have only their sizes.
    std::vector<Buffer> buffers;
    std::optional<u64> offset;
  };

  ResultHeader header_;
  u64 room_;
  std::vector<Part> parts_;
  std::optional<io::ScratchFile> scratch_;
  u64 scratch_bytes_ = 0;
};

}  // namespace sumac::batch
