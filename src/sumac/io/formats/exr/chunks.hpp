// The chunks of an OpenEXR part. The library takes one that holds too few samples for whole, and makes up the rest from
// unwritten memory. So the simple compressions are undone here, and the others' chunks are checked before it gets them.
#pragma once

#include <ImfChannelList.h>

#include <map>

#include "sumac/io/formats/exr/read.hpp"

namespace sumac::io {

/// Throws what reading_exr() turns into an Error.
class ExrChunks {
 public:
  ExrChunks(const ExrPart& part, const Shape& whole);

  /// Of a chunk that no edge cuts.
  const Shape& shape() const { return shape_; }
  i64 pixel_bytes() const { return pixel_bytes_; }
  /// Whether decode() takes them. If not, the library does, after verify().
  bool are_simple() const;

  /// Where the samples of the file's channel of each name go.
  using Targets = std::map<std::string, std::byte*, std::less<>>;
  /// `cover` is of whole tiles or whole rows.
  void decode(const Box& cover, const Targets& targets, i64 workers) const;
  void verify(const Box& cover, i64 workers);

 private:
  struct Chunk {
    Box box;
    /// Of the file.
    Band bytes;
  };
  /// What a worker keeps from one chunk to the next.
  struct Room {
    std::string packed;
    std::string unpacked;
  };

  Chunk find(i64 column, i64 row) const;
  void for_each(const Box& cover, i64 workers, const std::function<void(const Chunk&, Room&)>& work) const;
  void load(Band bytes, std::string& into) const;
  /// Leaves the chunk's rows in `room.packed`.
  void decompress(const Chunk& chunk, Room& room) const;

  const ExrPart& part_;
  Shape whole_;
  bool tiled_;
  Shape shape_;
  i64 pixel_bytes_ = 0;
  bool has_counted_ = false;
};

/// Whether a chunk of DWAA or DWAB has data for every sample of `shape`.
bool is_whole_dwa_chunk(std::string_view chunk, const Imf::ChannelList& channels, const Shape& shape);

/// Whether a chunk of PIZ stands for this many bytes.
bool is_whole_piz_chunk(std::string_view chunk, u64 bytes);

inline i64 bytes_of_sample(const Imf::Channel& channel) { return channel.type == Imf::HALF ? 2 : 4; }

}  // namespace sumac::io
