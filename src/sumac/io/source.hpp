// The bytes of inputs: files, and streams that may carry a batch.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sumac/core/buffer.hpp"
#include "sumac/core/memory_limit.hpp"
#include "sumac/core/shape.hpp"

namespace sumac::io {

class Descriptor;
class SourceBuilder;
struct Pipe;

/// What reading one input may spend on going faster, or on sparing the disk.
constexpr u64 spare_memory(u64 max_memory) { return max_memory / 8; }

/// One input, not yet decoded. Files and pipes both become this, so they share every reader.
struct Source {
  /// For messages and for {stem}: the path, the name noted in a frame, or "stdin".
  std::string name;
  /// Empty for a stream. It locates detached data, and names a format that has no signature.
  std::filesystem::path path;
  Buffer bytes;
  /// For a frame, how many of the folders at the end of its name outputs mirror.
  i64 mirrored_folders = 0;
  /// Set where `bytes` maps a large file, from `start` on. Its pages count as resident from their first touch until
  /// their release, so only headers are read through text() and left at that.
  std::shared_ptr<const Descriptor> file = {};
  i64 start = 0;
  /// Set where `bytes` is only the first part, and the rest has yet to be read.
  std::shared_ptr<Pipe> pipe = {};
  /// A Zarr store has only its path.
  bool is_folder = false;

  std::string_view text() const { return {bytes.as<char>(), bytes.size()}; }
  /// What no release can free.
  u64 resident_bytes() const { return file ? 0 : bytes.size(); }

  /// Copies a part of `bytes` without touching it. Any thread may.
  void copy(i64 offset, std::span<std::byte> into) const;
  /// A part of `bytes` whose pages are released with it.
  Buffer view(i64 offset, std::size_t size) const;
  /// Takes a part of text(), and perhaps more, out of the resident set. It can still be read.
  void release(std::string_view part) const;
};

/// What is left of a stream that cannot seek.
struct Pipe {
  std::shared_ptr<const Descriptor> descriptor;
  u64 max_memory = 0;
  bool is_taken = false;
  /// What whole_source() made of it.
  std::optional<Source> whole = {};

  /// The descriptor, for its one reader. Throws Error for a second.
  int take();
};

/// Maps a file, or reads the start of a FIFO or device. "-" is stdin. Throws Error if it is missing or empty.
Source open_source(const std::filesystem::path& path, u64 max_memory);
/// The same for all that is left in a descriptor, after the bytes already read from it. It has no name, and may be
/// empty.
Source rest_of(const std::shared_ptr<const Descriptor>& descriptor, std::string_view ahead, u64 max_memory);
/// Some bytes of a regular file, without a name.
Source mapped_source(const std::shared_ptr<const Descriptor>& file, Band bytes);
/// A source without a pipe. What was in one is in memory if it is small, and otherwise in a nameless file in $TMPDIR.
Source whole_source(const Source& source);
/// open_source(), and then whole_source().
Source load_source(const std::filesystem::path& path, u64 max_memory = memory_limit());

/// Standard input or another descriptor: one image in any format, the frames of a batch, or pictures one after another.
class InputStream {
 public:
  /// Waits for the first header; or for a picture, until it shows whether another follows. If it `hurries`, a picture
  /// that the stream's end does not soon follow starts a batch. Throws Error if the stream is empty.
  InputStream(int descriptor, u64 max_memory, bool hurries = false);

  bool is_batch() const { return batch_; }
  /// Whether such a batch has had only its first picture.
  bool has_one_picture() const { return pictures_ == 1; }
  /// The next image; nothing after the last. A frame of a batch is read whole, so that any thread may decode it. A lone
  /// image may be left in its pipe, and is then for one reader only.
  /// Throws Error if a frame is cut short or a batch lacks its end mark.
  std::optional<Source> next();
  /// What the end mark counted, once next() has returned nothing.
  i64 failed_items() const { return failed_items_; }

 private:
  bool read_ahead();
  std::optional<std::string_view> peek_through(std::string_view end);
  std::optional<Source> next_frame();
  std::optional<Source> take(u64 size);
  void look_for_pictures(bool hurries);
  bool is_picture_ahead();
  bool take_picture(SourceBuilder& builder);
  std::optional<Source> next_picture();

  int descriptor_;
  u64 max_memory_;
  /// Read from the descriptor, but not yet handed out.
  std::string ahead_;
  std::string name_ = "stdin";
  bool batch_ = false;
  bool finished_ = false;
  i64 failed_items_ = 0;
  /// The first image, if it had to be read to tell what follows.
  std::optional<Source> first_;
  /// How many have been handed out, if the batch is of pictures.
  std::optional<i64> pictures_;
};

}  // namespace sumac::io
