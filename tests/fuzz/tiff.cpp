#include "fuzz/tiff.hpp"

#include <oneapi/tbb/global_control.h>

#include <array>
#include <stdexcept>

#include "io/helpers.hpp"
#include "sumac/io/bytes.hpp"

namespace sumac::test {

std::string tiff_described_by(std::string_view text) {
  constexpr u32 kPages = 6;
  constexpr u32 kText = 2;
  constexpr u32 kLong = 4;
  constexpr u32 kFraction = 5;
  using Entry = std::array<u32, 4>;
  // The header, a fraction that also serves as the samples, and the text.
  std::string file = std::string("II*\0", 4) + io::little_endian(0) + io::little_endian(4) + io::little_endian(1);
  file.append(text).append(5, '\0');
  std::size_t link = 4;
  for (u32 page = 0; page < kPages; ++page) {
    std::vector<Entry> entries = {{256, kLong, 1, 2},     {257, kLong, 1, 1},    {258, kLong, 1, 16},
                                  {262, kLong, 1, 1},     {273, kLong, 1, 8},    {279, kLong, 1, 4},
                                  {282, kFraction, 1, 8}, {283, kFraction, 1, 8}};
    const auto size = static_cast<u32>(text.size() + 5);
    if (page == 0 && text.starts_with("<GDAL")) entries.push_back({42112, kText, size, 16});
    if (page == 0 && !text.starts_with("<GDAL")) entries.insert(entries.begin() + 4, {270, kText, size, 16});
    file.replace(link, 4, io::little_endian(file.size()));
    file += io::little_endian(entries.size()).substr(0, 2);
    for (const auto& [tag, type, count, value] : entries)
      file += io::little_endian(tag | type << 16U) + io::little_endian(count) + io::little_endian(value);
    link = file.size();
    file += io::little_endian(0);
  }
  return file;
}

void require_tiff_round_trips(const Image& image) {
  // The leak checker cannot see into the tasks that wait for other threads.
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  for (const char* name : {"tif", "imagej", "ome.tif"}) {
    std::string bytes;
    try {
      if (io::stored_type(io::format_named(name), image.info, {}) != image.info.dtype) continue;
      bytes = encoded(image, name, io::Compression::None);
    } catch (const Error&) {
      continue;
    }
    try {
      const ImageInfo back = decoded(bytes, {.nodata = "none"}).info;
      if (back.shape != image.info.shape || back.channels.size() != image.info.channels.size())
        throw std::logic_error("another image was written");
    } catch (const Error& error) {
      throw std::logic_error(error.what());
    }
  }
}

}  // namespace sumac::test
