#include "sumac/io/formats/exr/chunks.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "sumac/io/inflate.hpp"
#include "sumac/io/sample_loops.hpp"

namespace sumac::io {
namespace {

/// The newer compressions have this many lines, or a fraction of it.
constexpr i64 kMostLines = 256;

i64 lines_in_chunk(Imf::Compression compression) {
  switch (compression) {
    case Imf::NO_COMPRESSION:
    case Imf::RLE_COMPRESSION:
    case Imf::ZIPS_COMPRESSION: return 1;
    case Imf::ZIP_COMPRESSION:
    case Imf::PXR24_COMPRESSION: return 16;
    case Imf::PIZ_COMPRESSION:
    case Imf::B44_COMPRESSION:
    case Imf::B44A_COMPRESSION:
    case Imf::DWAA_COMPRESSION: return 32;
    default: return kMostLines;
  }
}

[[noreturn]] void fail_as_short(const Box& box) {
  throw Iex::InputExc(fmt::format("The chunk at ({},{}) does not hold its {} pixels.", box.corner[0], box.corner[1],
                                  to_string(box.shape)));
}

/// A negative count is of bytes that follow as they are. Any other is one less than the repeats of the next byte.
bool expand_runs(std::string_view runs, std::string& bytes) {
  std::size_t done = 0;
  while (!runs.empty()) {
    const int count = static_cast<i8>(runs.front());  // NOLINT(bugprone-signed-char-misuse)
    const std::size_t length = count < 0 ? -count : count + 1;
    const std::size_t given = count < 0 ? length : 1;
    if (given >= runs.size() || length > bytes.size() - done) return false;
    if (count < 0)
      std::memcpy(&bytes[done], &runs[1], length);
    else
      std::memset(&bytes[done], runs[1], length);
    done += length;
    runs.remove_prefix(given + 1);
  }
  return done == bytes.size();
}

/// RLE and ZIP hold differences plus 128, of the even bytes and then the odd ones. It overwrites them.
void restore_bytes(std::string& differences, std::string& bytes) {
  constexpr u8 kBias = 128;
  u8 sum = kBias;
  for (char& byte : differences) byte = static_cast<char>(sum += static_cast<u8>(byte) - kBias);
  const i64 half = std::ssize(differences) / 2;
  bytes.resize(differences.size());
  merge_pixels(std::array{bytes_of(differences), bytes_of(differences) + half}, bytes_of(bytes), half, 1);
}

}  // namespace

ExrChunks::ExrChunks(const ExrPart& part, const Shape& whole)
    : part_(part), whole_(whole), tiled_(is_tiled(part.header)) {
  const Imf::Header& header = part.header;
  shape_ = tiled_ ? Shape{header.tileDescription().xSize, header.tileDescription().ySize}
                  : Shape{whole.width, lines_in_chunk(header.compression())};
  for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel)
    pixel_bytes_ += bytes_of_sample(channel.channel());
}

bool ExrChunks::are_simple() const { return part_.header.compression() <= Imf::ZIP_COMPRESSION; }

void ExrChunks::load(Band bytes, std::string& into) const {
  const i64 size = std::ssize(part_.source.text());
  if (bytes.first < 0 || bytes.first > size || bytes.count > size - bytes.first) throw Iex::InputExc("It ends early.");
  into.resize(bytes.count);
  part_.source.copy(bytes.first, {bytes_of(into), into.size()});
}

ExrChunks::Chunk ExrChunks::find(i64 column, i64 row) const {
  const Triple corner{column * shape_.width, row * shape_.height, 0};
  const Box box{corner,
                {std::min(shape_.width, whole_.width - corner[0]), std::min(shape_.height, whole_.height - corner[1])}};
  // The table starts with the full resolution, row by row.
  i64 offset = 0;
  std::string found;
  load({part_.table + 8 * (row * divide_up(whole_.width, shape_.width) + column), sizeof offset}, found);
  std::memcpy(&offset, found.data(), sizeof offset);

  std::string label = part_.is_among_others ? little_endian(part_.number) : "";
  label += tiled_ ? little_endian(column) + little_endian(row) + std::string(8, '\0')
                  : little_endian(part_.header.dataWindow().min.y + corner[1]);
  load({offset, std::ssize(label) + 4}, found);
  const i64 size = little_endian_at(found, label.size(), 4);
  if (!found.starts_with(label) || size == 0 || size > box.shape.pixels() * pixel_bytes_) fail_as_short(box);
  return {box, {offset + std::ssize(found), size}};
}

void ExrChunks::for_each(const Box& cover, i64 workers, const std::function<void(const Chunk&, Room&)>& work) const {
  const auto along = [&](int axis) {
    return Band::between(cover.corner[axis] / shape_[axis],
                         divide_up(cover.corner[axis] + cover.shape[axis], shape_[axis]));
  };
  const Band columns = along(0);
  const Band rows = along(1);
  const i64 count = columns.count * rows.count;
  std::atomic<i64> next = 0;
  for_each_band(std::min(workers, count), 1, [&](Band /*worker*/) {
    Room room;
    for (i64 i = next++; i < count; i = next++)
      work(find(columns.first + i % columns.count, rows.first + i / columns.count), room);
  });
}

void ExrChunks::decompress(const Chunk& chunk, Room& room) const {
  const Imf::Compression compression = part_.header.compression();
  const i64 size = chunk.box.shape.pixels() * pixel_bytes_;
  load(chunk.bytes, room.packed);
  if (chunk.bytes.count == size) return;  // It would not get smaller.
  if (compression == Imf::NO_COMPRESSION || std::cmp_greater(size / kBestDeflateRatio, chunk.bytes.count))
    fail_as_short(chunk.box);
  room.unpacked.resize(size);
  const bool is_whole =
      compression == Imf::RLE_COMPRESSION
          ? expand_runs(room.packed, room.unpacked)
          : inflate_exactly(room.packed, Wrapper::Zlib, {bytes_of(room.unpacked), room.unpacked.size()});
  if (!is_whole) fail_as_short(chunk.box);
  restore_bytes(room.unpacked, room.packed);
}

void ExrChunks::decode(const Box& cover, const Targets& targets, i64 workers) const {
  // Each row of a chunk has the channels in turn, in the order of their names.
  struct Wanted {
    std::byte* plane;
    i64 sample_bytes;
    i64 bytes_before;
  };
  std::vector<Wanted> wanted;
  i64 before = 0;
  for (auto channel = part_.header.channels().begin(); channel != part_.header.channels().end(); ++channel) {
    const i64 bytes = bytes_of_sample(channel.channel());
    if (const auto target = targets.find(channel.name()); target != targets.end())
      wanted.push_back({target->second, bytes, before});
    before += bytes;
  }
  for_each(cover, workers, [&](const Chunk& chunk, Room& room) {
    decompress(chunk, room);
    const Triple& corner = chunk.box.corner;
    const i64 width = chunk.box.shape.width;
    const i64 end = std::min(corner[1] + chunk.box.shape.height, cover.corner[1] + cover.shape.height);
    for (i64 y = std::max(corner[1], cover.corner[1]); y < end; ++y) {
      const char* row = &room.packed[(y - corner[1]) * width * pixel_bytes_];
      const i64 pixel = (y - cover.corner[1]) * cover.shape.width + corner[0] - cover.corner[0];
      for (const Wanted& channel : wanted) {
        std::memcpy(channel.plane + pixel * channel.sample_bytes, row + width * channel.bytes_before,
                    width * channel.sample_bytes);
      }
    }
  });
}

void ExrChunks::verify(const Box& cover, i64 workers) {
  const Imf::Compression compression = part_.header.compression();
  if (compression > Imf::DWAB_COMPRESSION) return;  // The libraries that have these check them.
  // Counting takes as long as decoding. If the header claims too many samples, the last chunk shows it.
  if (compression == Imf::PIZ_COMPRESSION && !std::exchange(has_counted_, true)) {
    const Chunk last = find((whole_.width - 1) / shape_.width, (whole_.height - 1) / shape_.height);
    const i64 size = last.box.shape.pixels() * pixel_bytes_;
    std::string packed;
    load(last.bytes, packed);
    if (last.bytes.count < size && !is_whole_piz_chunk(packed, size)) fail_as_short(last.box);
  }
  // PXR24 and B44 count their samples, once a chunk has any bytes.
  for_each(cover, workers, [&](const Chunk& chunk, Room& room) {
    if (compression < Imf::DWAA_COMPRESSION || chunk.bytes.count == chunk.box.shape.pixels() * pixel_bytes_) return;
    load(chunk.bytes, room.packed);
    if (!is_whole_dwa_chunk(room.packed, part_.header.channels(), chunk.box.shape)) fail_as_short(chunk.box);
  });
}

}  // namespace sumac::io
