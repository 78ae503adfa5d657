#include "sumac/io/formats/nrrd/read_samples.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "sumac/io/array.hpp"
#include "sumac/io/cursor.hpp"
#include "sumac/io/gzip.hpp"
#include "sumac/io/inflate.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/records.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

using Encoding = NrrdStorage::Encoding;

/// The files that hold equal shares of the samples. Data files are open only while they are read.
class Parts {
 public:
  Parts(Source header, NrrdStorage storage, i64 size) : header_(std::move(header)), storage_(std::move(storage)) {
    const i64 parts = std::max<i64>(std::ssize(storage_.files), 1);
    if (size % (parts * size_of(storage_.dtype)) != 0)
      throw Error("its samples do not divide among {} data files", parts);
    bytes_ = size / parts;
    for (i64 part = 0; part < parts; ++part) {
      const Source source = load(part);
      offsets_.push_back(locate(source));
      sizes_.push_back(source.bytes.size());
      resident_bytes_ = std::max(resident_bytes_, Trail::resident_bytes(source));
    }
  }

  const NrrdStorage& storage() const { return storage_; }
  i64 count() const { return std::ssize(offsets_); }
  /// Of each, once decoded.
  i64 bytes() const { return bytes_; }
  i64 offset(i64 part) const { return offsets_[part]; }
  u64 largest_file() const { return std::ranges::max(sizes_); }
  /// Of one, while it is read in order.
  u64 resident_bytes() const { return resident_bytes_; }

  Source load(i64 part) const {
    if (storage_.files.empty()) return header_;
    const std::filesystem::path folder = header_.path.parent_path();
    const std::filesystem::path path = (folder.empty() ? "." : folder) / storage_.files[part];
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
      throw Error("its data file {} is missing. Keep it beside the header", excerpt(storage_.files[part]));
    Source source = load_source(path);
    if (part < std::ssize(sizes_)) require_bytes(source.bytes.size(), static_cast<f64>(sizes_[part]));
    return source;
  }

 private:
  i64 locate(const Source& source) const {
    std::string_view rest = source.text().substr(storage_.files.empty() ? storage_.header_bytes : 0);
    for (i64 line = 0; line < storage_.line_skip && !rest.empty(); ++line) take_line(rest);
    const i64 start = std::ssize(source.text()) - std::ssize(rest);
    if (storage_.encoding == Encoding::Gzip) {
      if ((static_cast<u64>(bytes_) + storage_.byte_skip) / kBestDeflateRatio > rest.size()) fail_to_inflate();
      return start;
    }
    const i64 skipped = storage_.byte_skip < 0 ? std::max<i64>(std::ssize(rest) - bytes_, 0) : storage_.byte_skip;
    const i64 least = storage_.encoding == Encoding::Raw ? bytes_ : bytes_ / static_cast<i64>(size_of(storage_.dtype));
    require_bytes(source.bytes.size(), static_cast<f64>(start + least) + static_cast<f64>(skipped));
    return start + skipped;
  }

  Source header_;
  NrrdStorage storage_;
  i64 bytes_ = 0;
  std::vector<i64> offsets_;
  std::vector<u64> sizes_;
  u64 resident_bytes_ = 0;
};

class TextSamples : public Records {
 public:
  TextSamples(const Source& source, i64 offset, DType dtype, i64 bytes)
      : Records(static_cast<i64>(size_of(dtype))),
        trail_(source),
        rest_(source.text().substr(offset)),
        dtype_(dtype),
        total_(bytes / size()) {}

  void read(std::byte* into, i64 count) override {
    for (i64 i = 0; i < count; ++i, ++done_) {
      trail_.reach(rest_);
      const std::string_view word = take_word(rest_, " \t\r\n\v\f,");
      if (word.empty()) throw Error("the file is cut short: it has {} of its {} samples", done_, total_);
      if (!parse_sample(word, dtype_, into, i))
        throw Error("sample {} is {}, which is no {}", done_, excerpt(word), name_of(dtype_));
    }
  }

 private:
  Trail trail_;
  std::string_view rest_;
  DType dtype_;
  i64 total_;
  i64 done_ = 0;
};

std::unique_ptr<Records> open_part(const Parts& parts, i64 part) {
  const NrrdStorage& storage = parts.storage();
  if (storage.encoding == Encoding::Text)
    return std::make_unique<TextSamples>(parts.load(part), parts.offset(part), storage.dtype, parts.bytes());
  auto bytes = open_inflating(Gzipped::from(parts.load(part), parts.offset(part)), true);
  bytes->skip(storage.byte_skip);
  return bytes;
}

i64 record_bytes(const NrrdStorage& storage) {
  return storage.encoding == Encoding::Text ? static_cast<i64>(size_of(storage.dtype)) : 1;
}

/// One part after another. Each that is read from is verified, and the others are never opened.
class AllParts : public Records {
 public:
  explicit AllParts(std::shared_ptr<const Parts> parts)
      : Records(record_bytes(parts->storage())), parts_(std::move(parts)), in_part_(parts_->bytes() / size()) {}

  void read(std::byte* into, i64 count) override {
    while (count > 0) {
      if (!current_) {
        current_ = open_part(*parts_, next_ / in_part_);
        current_->skip(next_ % in_part_);
      }
      const i64 taken = std::min(count, left_in_part());
      current_->read(into, taken);
      if (taken == left_in_part()) std::exchange(current_, nullptr)->finish(0);
      next_ += taken;
      into += taken * size();
      count -= taken;
    }
  }

  void skip(i64 count) override {
    if (current_ && count >= left_in_part()) std::exchange(current_, nullptr)->finish(left_in_part());
    if (current_) current_->skip(count);
    next_ += count;
  }

 private:
  i64 left_in_part() const { return in_part_ - next_ % in_part_; }

  std::shared_ptr<const Parts> parts_;
  i64 in_part_;
  std::unique_ptr<Records> current_;
  i64 next_ = 0;
};

/// Threads share the parts, and libdeflate is over twice as fast as the zlib that streams.
Buffer decode_all(const Parts& parts) {
  Buffer samples = Buffer::allocate(parts.count() * parts.bytes());
  for_each_band(parts.count(), 1, [&](Band part) {
    const std::span bytes(samples.data() + part.first * parts.bytes(), parts.bytes());
    if (parts.storage().encoding == Encoding::Text)
      return open_part(parts, part.first)->read(bytes.data(), parts.bytes() / record_bytes(parts.storage()));
    const Source source = parts.load(part.first);
    if (!inflate_exactly(source.text().substr(parts.offset(part.first)), Wrapper::Gzip, bytes)) fail_to_inflate();
    source.release(source.text());
  });
  return samples;
}

/// Raw data files as one array.
class RawParts {
 public:
  explicit RawParts(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  static std::size_t most_open() { return 2 * static_cast<std::size_t>(thread_count()); }

  void fetch(i64 offset, std::span<std::byte> into) {
    while (!into.empty()) {
      const i64 part = offset / parts_->bytes();
      const i64 within = offset % parts_->bytes();
      const i64 count = std::min(std::ssize(into), parts_->bytes() - within);
      open(part)->copy(parts_->offset(part) + within, into.first(count));
      offset += count;
      into = into.subspan(count);
    }
  }

 private:
  std::shared_ptr<const Source> open(i64 part) {
    const std::scoped_lock lock(mutex_);
    if (!open_.contains(part)) {
      if (open_.size() >= most_open()) open_.clear();
      open_.emplace(part, std::make_shared<Source>(parts_->load(part)));
    }
    return open_.at(part);
  }

  std::shared_ptr<const Parts> parts_;
  std::mutex mutex_;
  std::map<i64, std::shared_ptr<const Source>> open_;
};

Decoding decode_raw(const std::shared_ptr<const Parts>& parts, Layout layout, const Request& request) {
  if (parts->count() == 1) {
    layout.offset = parts->offset(0);
    return decode_stored(parts->load(0), layout, request);
  }
  Decoding decoding =
      decode_fetched(std::bind_front(&RawParts::fetch, std::make_shared<RawParts>(parts)), layout, request);
  decoding.working_bytes += RawParts::most_open() * std::min(parts->largest_file(), kGatherBytes);
  return decoding;
}

void narrow(const f32* floats, f16* halves, i64 count) {
  for_each_band(count, items_in_band(sizeof(f32)), [&](Band band) {
    for (i64 i = band.first; i < band.end(); ++i) {
      halves[i] = to_half(floats[i]);
      if (from_half(halves[i]) != floats[i] && !std::isnan(floats[i]))
        throw Error("its header notes f16, but it holds {}. Remove the line sumac.dtype", floats[i]);
    }
  });
}

}  // namespace

Decoding decode_nrrd(const Source& header, const NrrdStorage& storage, const Layout& layout, const Request& request) {
  const auto size =
      static_cast<i64>(request.whole.pixels() * request.frames * request.whole_channels * size_of(storage.dtype));
  const auto parts = std::make_shared<const Parts>(header, storage, size);
  if (storage.encoding == Encoding::Raw) return decode_raw(parts, layout, request);
  const bool needs_all =
      request.box.shape.layers() == request.whole.layers() && request.box.shape.depth == request.whole.depth;
  const bool is_faster = parts->count() == 1 ? storage.encoding == Encoding::Gzip : needs_all;
  const u64 held = size + std::min<i64>(parts->count(), thread_count()) * parts->largest_file();
  if (is_faster && storage.byte_skip == 0 && held <= spare_memory(request.max_memory))
    return decode_held([parts] { return decode_all(*parts); }, held, layout, request);
  const auto open = [parts] { return std::make_unique<AllParts>(parts); };
  return decode_records({open, size / record_bytes(storage), parts->resident_bytes()}, layout, request);
}

Decoding as_halves(Decoding floats, const Request& request) {
  const Shape& shape = request.box.shape;
  const i64 rows_worth = thread_count() * items_in_band(shape.width * request.channels.size() * sizeof(f32));
  const i64 rows = std::min(rows_worth, shape.height);
  const i64 in_plane = rows * shape.width;
  const std::size_t scratch_bytes = request.channels.size() * in_plane * sizeof(f32);
  floats.working_bytes += scratch_bytes;
  floats.map = nullptr;
  floats.read = [=, read = floats.read, channels = request.channels](const Box& box, Planes planes) {
    const Buffer scratch = Buffer::allocate(scratch_bytes);
    std::vector<std::byte*> wide(planes.size());
    for (std::size_t i = 0; i < channels.size(); ++i) {
      if (planes[channels[i]] != nullptr) wide[channels[i]] = scratch.data() + i * in_plane * sizeof(f32);
    }
    for (i64 row = 0; row < box.shape.height * box.shape.depth;) {
      const i64 y = row % box.shape.height;
      const Box part{{box.corner[0], box.corner[1] + y, box.corner[2] + row / box.shape.height},
                     {box.shape.width, std::min(rows, box.shape.height - y)}};
      read(part, wide);
      for (const std::size_t c : channels) {
        if (planes[c] == nullptr) continue;
        narrow(reinterpret_cast<f32*>(wide[c]), reinterpret_cast<f16*>(planes[c]) + row * box.shape.width,
               part.shape.pixels());
      }
      row += part.shape.height;
    }
  };
  return floats;
}

}  // namespace sumac::io
