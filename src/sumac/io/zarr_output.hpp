// Writing a Zarr store, which is a folder where every other format is a file.
#pragma once

#include <functional>

#include "sumac/io/writer.hpp"

namespace sumac::io {

/// Every `count`th of something, from number `index`.
struct Shard {
  i64 index = 0;
  i64 count = 1;

  bool takes(i64 number) const { return number % count == index; }
};

struct ZarrOptions {
  Compression compression = Compression::Fast;
  std::optional<Shape> chunks = {};
  /// The same for runs that compute the same samples, which then share their work. Empty if no other run does.
  std::string identity = {};
  /// Of the blocks: the chunks that lie in the same layers.
  std::optional<Shard> shard = {};
  /// Whether a store that exists stays as it is.
  bool skips_existing = false;

  bool resumes() const { return shard || skips_existing; }
};

/// As writer_needs().
WriterNeeds zarr_needs(const ImageInfo& info, const ZarrOptions& options, u64 max_memory);

/// It takes bands as any writer does, but needs only the wanted ones.
class ZarrOutput : public ImageWriter {
 public:
  /// The layers of the blocks that are this shard's and are not yet done, in order and apart.
  virtual std::vector<Band> wanted() const = 0;
  /// Makes the store appear if every block is done. Gives how many are not.
  virtual i64 commit() = 0;
};

/// Throws Error if a store cannot go there.
std::unique_ptr<ZarrOutput> open_zarr_output(const std::filesystem::path& path, const Format& format,
                                             const ImageInfo& info, const ZarrOptions& options,
                                             u64 max_memory = kAnyMemory);

}  // namespace sumac::io
