// Finds the frames of a batch, or the pictures, in a stream.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "sumac/io/naming.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/picture_end.hpp"
#include "sumac/io/source.hpp"
#include "sumac/io/source_builder.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// A PNM that is larger is no frame of a film. It is left in its pipe, to be read by bands.
constexpr u64 kLargestStreamedPicture = 256 << 20;
constexpr std::size_t kLongestPictureHeader = 4096;

bool has_second_picture(const Source& file) {
  std::string ahead;
  const auto look_at = [&](u64 offset) {
    ahead.resize(std::min(kLongestPictureHeader, file.bytes.size() - std::min(offset, file.bytes.size())));
    if (!ahead.empty()) file.copy(static_cast<i64>(offset), std::as_writable_bytes(std::span(ahead)));
    return std::string_view(ahead);
  };
  u64 offset = 0;
  for (PictureEnd end; !end.is_reached();) {
    const u64 run = end.next_run(look_at(offset)).value_or(0);
    if (run == 0) return false;
    offset += run;
  }
  return starts_picture(look_at(offset));
}

bool is_silent(int descriptor) {
  constexpr int kPatienceMs = 500;
  pollfd awaited{descriptor, POLLIN, 0};
  return poll(&awaited, 1, kPatienceMs) == 0;
}

}  // namespace

InputStream::InputStream(int descriptor, u64 max_memory, bool hurries)
    : descriptor_(descriptor), max_memory_(max_memory) {
  naming("stdin", [&] {
    constexpr std::string_view kNrrdMagic = "NRRD";
    while (ahead_.size() < kBatchEnd.size() && !starts_picture(ahead_) && read_ahead()) {
    }
    if (ahead_.empty()) throw Error("it is empty. Name an input file, or pipe an image in");
    batch_ = ahead_.starts_with(kBatchEnd);
    if (starts_picture(ahead_)) return look_for_pictures(hurries);
    if (!ahead_.starts_with(kNrrdMagic)) return;
    const Notes notes = Notes::parse(peek_through("\n\n").value_or(""));
    batch_ = notes.get(kBatchFrameBytes).has_value();
    name_ = notes.get("name").value_or(name_);
  });
}

bool InputStream::read_ahead() {
  std::array<char, 4096> block{};
  const std::size_t size = read_some(descriptor_, std::as_writable_bytes(std::span(block)));
  ahead_.append(block.data(), size);
  return size > 0;
}

/// What lies ahead, up to and including `end`; nothing if the stream or any sensible header ends first.
std::optional<std::string_view> InputStream::peek_through(std::string_view end) {
  for (std::size_t searched = 0;;) {
    const std::size_t found = ahead_.find(end, searched);
    if (found != std::string::npos) return std::string_view(ahead_).substr(0, found + end.size());
    searched = ahead_.size() - std::min(ahead_.size(), end.size());
    if (ahead_.size() > kLongestFrameHeader || !read_ahead()) return std::nullopt;
  }
}

std::optional<Source> InputStream::next() {
  return naming("stdin", [&]() -> std::optional<Source> {
    if (finished_) return std::nullopt;
    if (batch_) return pictures_ ? next_picture() : next_frame();
    finished_ = true;
    Source source =
        first_ ? *std::exchange(first_, {})
               : rest_of(std::make_shared<Descriptor>(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0)), ahead_, max_memory_);
    source.name = name_;
    return source;
  });
}

std::optional<Source> InputStream::next_frame() {
  // Another batch may follow an end mark, as when two commands write to one pipe.
  for (auto line = peek_through("\n"); line && line->starts_with(kBatchEnd); line = peek_through("\n")) {
    failed_items_ += std::clamp<i64>(integer_in(line->substr(kBatchEnd.size()), "end mark"), 0, i64{1} << 32U);
    ahead_.erase(0, line->size());
    finished_ = ahead_.empty() && !read_ahead();
    if (finished_) return std::nullopt;
  }
  const std::optional<std::string_view> header = peek_through("\n\n");
  const Notes notes = Notes::parse(header.value_or(""));
  const std::optional<std::string> data_size = notes.get(kBatchFrameBytes);
  if (!data_size) throw Error("the batch stops without its end mark, so the command that wrote it did not finish");
  const i64 size = integer_in(*data_size, "frame size");
  if (size < 0) throw Error("the header is damaged: its frame size is {}", size);
  const std::string name = notes.get("name").value_or("stdin");
  const i64 mirrored_folders = integer_in(notes.get(kMirroredFolders).value_or("0"), "number of folders");
  std::optional<Source> frame = take(header->size() + size);
  if (!frame) throw Error("the batch is cut short within {}, so the command that wrote it did not finish", name);
  frame->name = name;
  frame->mirrored_folders = mirrored_folders;
  return frame;
}

void InputStream::look_for_pictures(bool hurries) {
  if (lseek(descriptor_, 0, SEEK_CUR) > 0) {
    batch_ = has_second_picture(
        rest_of(std::make_shared<Descriptor>(fcntl(descriptor_, F_DUPFD_CLOEXEC, 0)), ahead_, max_memory_));
  } else if (PictureEnd().next_run(ahead_).value_or(kLargestStreamedPicture) < kLargestStreamedPicture) {
    // A PNM of a film's size needs no disk, whatever the limit.
    SourceBuilder builder(ahead_.starts_with('P') ? std::max(max_memory_, kLargestStreamedPicture) : max_memory_);
    batch_ = take_picture(builder) && ((hurries && ahead_.empty() && is_silent(descriptor_)) || is_picture_ahead());
    if (!batch_) {
      builder.append(std::as_bytes(std::span(ahead_)));
      builder.append_from(descriptor_);
    }
    first_ = std::move(builder).finish();
  }
  if (batch_) pictures_ = 0;
}

bool InputStream::is_picture_ahead() {
  while (ahead_.size() < 2 && read_ahead()) {
  }
  return starts_picture(ahead_);
}

/// False if it is cut short, or no picture.
bool InputStream::take_picture(SourceBuilder& builder) {
  for (PictureEnd end; !end.is_reached();) {
    const std::optional<u64> run = end.next_run(ahead_);
    if (!run || (run == 0 && (ahead_.size() > kLongestPictureHeader || !read_ahead()))) return false;
    const u64 held = std::min(*run, ahead_.size());
    builder.append(std::as_bytes(std::span(ahead_).first(held)));
    ahead_.erase(0, held);
    if (builder.append_from(descriptor_, *run - held) < *run - held) return false;
  }
  return true;
}

std::optional<Source> InputStream::next_picture() {
  std::optional<Source> picture = std::exchange(first_, {});
  if (!picture) {
    while (ahead_.erase(0, ahead_.find_first_not_of(kBlanks)).empty()) {
      finished_ = !read_ahead();
      if (finished_) return std::nullopt;
    }
    SourceBuilder builder(max_memory_);
    if (!take_picture(builder)) throw Error("picture {} is cut short, or is neither PNG nor binary PNM", *pictures_);
    picture = std::move(builder).finish();
  }
  picture->name = std::to_string((*pictures_)++);
  return picture;
}

/// The next `size` bytes; nothing if the stream ends first.
std::optional<Source> InputStream::take(u64 size) {
  const std::string first = ahead_.substr(0, size);
  ahead_.erase(0, first.size());
  const u64 missing = size - first.size();
  if (size <= SourceBuilder::memory_for(max_memory_)) {
    const Buffer bytes = Buffer::allocate(size);  // Unlike a builder's memory, it is recycled from frame to frame.
    first.copy(bytes.as<char>(), first.size());
    if (read_fully(descriptor_, {bytes.data() + first.size(), missing}) < missing) return std::nullopt;
    return Source{{}, {}, bytes};
  }
  SourceBuilder builder(0);
  builder.append(std::as_bytes(std::span(first)));
  if (builder.append_from(descriptor_, missing) < missing) return std::nullopt;
  return std::move(builder).finish();
}

}  // namespace sumac::io
