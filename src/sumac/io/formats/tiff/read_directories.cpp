// Finds a TIFF's pages, and checks that their strips and tiles are all there.
#include <algorithm>

#include "sumac/io/formats/tiff/read_series.hpp"

namespace sumac::io {
namespace {

/// The bytes that the rows of an uncompressed block take, as far as they are within the page.
u64 bytes_needed(const Tiff& tiff, const PageSeries& page, u32 block) {
  const Blocks& blocks = page.blocks;
  const Shape& shape = page.kind.shape;
  if (blocks.shape.width == 0 || blocks.shape.height == 0) return 0;
  const i64 row = block / divide_up(shape.width, blocks.shape.width) % divide_up(shape.height, blocks.shape.height);
  const i64 rows = std::min(blocks.shape.height, shape.height - row * blocks.shape.height);
  return (blocks.tiled ? TIFFVTileSize64 : TIFFVStripSize64)(tiff.get(), rows);
}

/// libtiff pads a list that is too short with zeros, which would read as blocks that GDAL left out.
bool lists_every_block(const Tiff& tiff, const Blocks& blocks) {
  const auto lists_all = [&](u32 of_strips, u32 of_tiles) {
    return std::cmp_greater_equal(std::max(tiff.entry(of_strips).count, tiff.entry(of_tiles).count), blocks.count);
  };
  return lists_all(TIFFTAG_STRIPOFFSETS, TIFFTAG_TILEOFFSETS) &&
         lists_all(TIFFTAG_STRIPBYTECOUNTS, TIFFTAG_TILEBYTECOUNTS);
}

/// The page that the handle is on. Throws Error unless every strip or tile of it lies within the file.
PageSeries current_page(const Tiff& tiff) {
  TIFF* handle = tiff.get();
  const u32 role = tiff.field<u32>(TIFFTAG_SUBFILETYPE);
  PageSeries page{PageKind::of(tiff), (role & FILETYPE_REDUCEDIMAGE) != 0, (role & FILETYPE_MASK) != 0};
  const PageKind& kind = page.kind;
  const Blocks& blocks = page.blocks = Blocks::of(tiff, kind);
  page.has_lines = blocks.has_lines;
  const std::size_t file_size = tiff.source().bytes.size();
  // libtiff makes up blocks for whatever size a header claims, where a file must list the place and size of each.
  require_bytes(file_size, static_cast<f64>(blocks.count) * 2 * sizeof(u16));
  bool contiguous = !blocks.tiled && !blocks.is_compressed && !blocks.is_reversed;
  const u64 start = TIFFGetStrileOffset(handle, 0);
  u64 end = start;
  std::optional<u32> absent;
  std::optional<u32> broken;
  for (u32 block = 0; block < blocks.count; ++block) {
    const u64 offset = TIFFGetStrileOffset(handle, block);
    const u64 size = TIFFGetStrileByteCount(handle, block);
    require_bytes(file_size, static_cast<f64>(offset) + static_cast<f64>(size));
    contiguous &= offset == end;
    end = offset + size;
    page.largest_stored = std::max(page.largest_stored, size);
    if (offset == 0 && size == 0) {
      absent = block;
    } else if (offset == 0 || size < (blocks.is_compressed ? 1 : bytes_needed(tiff, page, block))) {
      broken = broken.value_or(block);
    }
  }
  if (absent && !broken && (blocks.is_picture || !lists_every_block(tiff, blocks))) broken = absent;
  // Old-style JPEG may keep its data elsewhere.
  if (tiff.field<u16>(TIFFTAG_COMPRESSION) != COMPRESSION_OJPEG) {
    if (broken) page.damage = fmt::format("{} {} is missing or too short", blocks.tiled ? "tile" : "strip", *broken);
    page.has_sparse_strips = absent && !blocks.tiled;
  }
  const f64 page_bytes = static_cast<f64>(TIFFScanlineSize64(handle)) * static_cast<f64>(kind.shape.height) *
                         (kind.separate_planes ? kind.samples : 1);
  contiguous &= static_cast<f64>(end - start) == page_bytes;
  page.pages = {{TIFFCurrentDirOffset(handle), contiguous ? std::optional<i64>(start) : std::nullopt}};
  return page;
}

std::vector<u64> sub_directories(const Tiff& tiff) {
  u16 count = 0;
  u64* offsets = nullptr;
  return TIFFGetField(tiff.get(), TIFFTAG_SUBIFD, &count, &offsets) == 1 ? std::vector(offsets, offsets + count)
                                                                         : std::vector<u64>();
}

f64 area_of(const PageSeries& page) {
  return static_cast<f64>(page.kind.shape.width) * static_cast<f64>(page.kind.shape.height);
}

}  // namespace

void PageSeries::append(const PageSeries& other) {
  pages.insert(pages.end(), other.pages.begin(), other.pages.end());
  if (other.blocks.bytes >= blocks.bytes) blocks = other.blocks;
  largest_stored = std::max(largest_stored, other.largest_stored);
  has_lines &= other.has_lines;
  if (damage.empty()) damage = other.damage;
  has_sparse_strips |= other.has_sparse_strips;
}

std::vector<PageSeries> list_pages(Tiff& tiff) {
  std::vector<PageSeries> pages;
  std::vector<std::pair<std::size_t, u64>> children;
  for (;;) {
    const PageSeries& page = pages.emplace_back(current_page(tiff));
    // Not every first page says that it is a preview. The SubIFDs of others are their pyramids.
    if (page.is_reduced || pages.size() == 1) {
      for (const u64 child : sub_directories(tiff)) children.emplace_back(pages.size() - 1, child);
    }
    if (TIFFLastDirectory(tiff.get()) != 0) break;
    tiff.check_directory(TIFFReadDirectory(tiff.get()) == 1);
  }
  for (const auto& [parent, directory] : children) {
    if (directory == 0) continue;
    tiff.go_to(directory);
    const PageSeries child = current_page(tiff);
    if (!child.is_auxiliary() && area_of(child) > area_of(pages[parent])) pages[parent] = child;
  }
  return pages;
}

}  // namespace sumac::io
