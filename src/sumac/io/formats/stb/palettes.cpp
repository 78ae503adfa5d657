#include "sumac/io/formats/stb/palettes.hpp"

#include <algorithm>
#include <cstdlib>

namespace sumac::io {
namespace {

constexpr std::size_t kFileHeader = 14;

struct Indices {
  int bits;
  /// Of the top row, and from a row to the one below.
  i64 offset;
  i64 step;
};

Decoding decode_indices(const Source& source, const Indices& indices, const Request& request) {
  const i64 row_bytes = divide_up(request.whole.width * indices.bits, 8);
  const i64 lowest_row = indices.offset + (request.whole.height - 1) * indices.step;
  require_bytes(source.bytes.size(), static_cast<f64>(std::max(indices.offset, lowest_row) + std::abs(indices.step)));
  const auto read = [=](const Box& box, Planes planes) {
    std::vector<std::byte> row(row_bytes);
    std::byte* sample = planes[0];
    for (i64 y = 0; y < box.shape.height; ++y) {
      source.copy(indices.offset + (box.corner[1] + y) * indices.step, row);
      for (i64 x = 0; x < box.shape.width; ++x)
        *sample++ = static_cast<std::byte>(packed_sample(row.data(), box.corner[0] + x, indices.bits));
    }
  };
  return {.access = Reader::Access::Direct, .working_bytes = source.resident_bytes() + row_bytes, .read = read};
}

struct Palette {
  std::vector<TableColour> colours = {};
  /// The index of the first.
  u32 first = 0;
  i64 channels = 3;
};

/// The indices are read into the first plane that is wanted, and replaced there.
Decoding with_colours(Decoding indices, const Palette& palette) {
  indices.map = {};
  indices.read = [read = indices.read, palette](const Box& box, Planes planes) {
    std::byte* samples = *std::ranges::find_if(planes, [](const std::byte* plane) { return plane != nullptr; });
    read(box, std::array{samples});
    for (i64 pixel = 0; pixel < box.shape.pixels(); ++pixel) {
      const auto index = static_cast<u32>(samples[pixel]);
      if (index - palette.first >= palette.colours.size())
        throw Error("a pixel has colour {}, which its palette lacks. --raw reads the numbers", index);
      for (std::size_t c = 0; c < planes.size(); ++c) {
        if (planes[c] != nullptr)
          planes[c][pixel] = static_cast<std::byte>(palette.colours[index - palette.first].at(c));
      }
    }
  };
  return indices;
}

Decoder with_palette(Decoder indices, Palette palette, bool raw) {
  if (raw) {
    palette.colours.insert(palette.colours.begin(), palette.first, {});
    indices.info.meaning.colours = std::move(palette.colours);
    return indices;
  }
  indices.info.channels = picture_channel_names(palette.channels);
  indices.start = [start = indices.start, palette](Request request) {
    request.whole_channels = 1;
    request.channels = {0};
    return with_colours(start(request), palette);
  };
  return indices;
}

/// Blue, green, red and perhaps opacity, in bytes or in five bits each.
TableColour colour_at(std::string_view file, std::size_t offset, u32 bits) {
  const u32 packed = little_endian_at(file, offset, divide_up(bits, 8));
  const auto part = [&](u32 place) {
    return static_cast<u16>(257 * (bits <= 16 ? (packed >> 5 * place & 31U) * 255 / 31 : packed >> 8 * place & 255U));
  };
  return {part(2), part(1), part(0), bits == 32 ? part(3) : u16{0xffff}};
}

}  // namespace

std::optional<Decoder> open_palette_bmp(const Source& source, bool raw) {
  const auto field = [&](std::size_t offset, std::size_t size) {
    return little_endian_at(source.text(), offset, size);
  };
  const std::size_t first_colour = kFileHeader + field(kFileHeader, 4);
  // OS/2's first header has narrower fields, and no padding in its colours.
  const bool is_narrow = field(kFileHeader, 4) == 12;
  const auto bits = static_cast<int>(field(is_narrow ? 24 : 28, 2));
  if (bits > 8) return std::nullopt;
  const i64 width = is_narrow ? i64{field(18, 2)} : static_cast<i32>(field(18, 4));
  const i64 height = is_narrow ? i64{field(20, 2)} : static_cast<i32>(field(22, 4));
  const std::size_t start = field(10, 4);
  if ((bits != 1 && bits != 2 && bits != 4 && bits != 8) || start < first_colour || (!is_narrow && field(30, 4) != 0))
    throw Error("the BMP header is cut short, damaged or of a rare kind. Save it as PNG");
  Decoder decoder;
  decoder.info = checked_info({width, std::abs(height)}, 1, DType::U8);

  const std::size_t colour_bytes = is_narrow ? 3 : 4;
  Palette palette;
  for (std::size_t i = 0; i < std::min((start - first_colour) / colour_bytes, std::size_t{1} << bits); ++i)
    palette.colours.push_back(colour_at(source.text(), first_colour + i * colour_bytes, 24));
  const i64 padded = 4 * divide_up(width * bits, 32);
  // A negative height says that the top row comes first.
  const Indices indices{bits, static_cast<i64>(start) + (height < 0 ? 0 : (height - 1) * padded),
                        height < 0 ? padded : -padded};
  decoder.start = std::bind_front(decode_indices, source, indices);
  return with_palette(std::move(decoder), std::move(palette), raw);
}

Decoder open_palette_tga(const Source& source, bool raw, Decoder (*open_plain)(const Source&)) {
  constexpr std::size_t kHeader = 18;
  const std::string_view file = source.text();
  const auto field = [&](std::size_t offset, std::size_t size) { return little_endian_at(file, offset, size); };
  const u32 bits = field(7, 1);
  const std::size_t first_colour = kHeader + field(0, 1);
  const std::size_t end = first_colour + field(5, 2) * divide_up(bits, 8);
  require_bytes(file.size(), static_cast<f64>(end));
  if (field(16, 1) != 8 || (bits != 15 && bits != 16 && bits != 24 && bits != 32)) {
    if (raw) throw Error("--raw does not read this rare kind of TGA palette. Save it as PNG");
    return open_plain(source);
  }
  Palette palette{.first = field(3, 2), .channels = bits == 32 ? 4 : 3};
  for (std::size_t at = first_colour; at < end; at += divide_up(bits, 8))
    palette.colours.push_back(colour_at(file, at, bits));

  // The same file without its label and palette, and of the grey type that has the same compression.
  const auto grey = std::make_shared<std::string>(8, '\0');
  grey->at(2) = static_cast<char>(field(2, 1) | 2U);
  grey->append(file.substr(8, kHeader - 8)).append(file.substr(end));
  return with_palette(open_plain({source.name, source.path, Buffer({grey, grey->data()}, grey->size())}),
                      std::move(palette), raw);
}

}  // namespace sumac::io
