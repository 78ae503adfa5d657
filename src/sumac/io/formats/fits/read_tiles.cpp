#include "sumac/io/formats/fits/read_tiles.hpp"

#include <fitsio.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "sumac/io/formats/fits/rice_check.hpp"
#include "sumac/io/late_library.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

const LateLibrary& cfitsio() {
  static const LateLibrary library(SUMAC_CFITSIO_FILE, "tile-compressed FITS");
  return library;
}

void require_success(int status) {
  if (status == 0) return;
  std::array<char, FLEN_STATUS> cause{};
  SUMAC_SYMBOL_IN(cfitsio(), fits_get_errstatus)(status, cause.data());
  throw Error("its compressed tiles are cut short or damaged ({}). Copy or export it again", cause.data());
}

/// CFITSIO would do this at first need, but another thread may then use its table of dithers while it is half filled.
void prepare_cfitsio() {
  static std::once_flag once;
  std::call_once(once, [] {
    require_success(SUMAC_SYMBOL_IN(cfitsio(), fits_init_cfitsio)());
    require_success(reinterpret_cast<int (*)()>(cfitsio().find("fits_init_randoms"))());
  });
}

/// CFITSIO's view of one HDU, for one thread at a time.
class OpenHdu {
 public:
  OpenHdu(const Source& source, i64 hdu) : start_(source.bytes.data()), size_(source.bytes.size()) {
    prepare_cfitsio();
    int status = 0;
    fitsfile* file = nullptr;
    SUMAC_SYMBOL_IN(cfitsio(), fits_open_memfile)(&file, "tiles", READONLY, &start_, &size_, 0, nullptr, &status);
    require_success(status);
    file_.reset(file);
    SUMAC_SYMBOL_IN(cfitsio(), fits_movabs_hdu)(file, static_cast<int>(hdu + 1), nullptr, &status);
    SUMAC_SYMBOL_IN(cfitsio(), fits_set_bscale)(file, 1, 0, &status);
    require_success(status);
  }

  fitsfile* get() const { return file_.get(); }

 private:
  static void close_file(fitsfile* file) {
    int status = 0;
    SUMAC_SYMBOL_IN(cfitsio(), fits_close_file)(file, &status);
  }

  /// It keeps their addresses.
  void* start_;
  std::size_t size_;
  std::unique_ptr<fitsfile, void (*)(fitsfile*)> file_{nullptr, close_file};
};

class TileReader {
 public:
  TileReader(Source source, i64 hdu, ChunkedArray grid, bool is_quantised)
      : source_(std::move(source)), hdu_(hdu), grid_(std::move(grid)), is_quantised_(is_quantised) {}

  void read(std::span<const i64> place, const Buffer& samples) {
    std::vector<long> first;
    std::vector<long> last;
    for (std::size_t axis = place.size(); axis-- > 0;) {
      first.push_back(place[axis] * grid_.chunk[axis] + 1);
      last.push_back(std::min((place[axis] + 1) * grid_.chunk[axis], grid_.lengths[axis]));
    }
    std::vector<long> steps(place.size(), 1);
    // Among floats that were stored whole, it would take infinities for missing too.
    f32 narrow_missing = NAN;
    f64 wide_missing = NAN;
    void* const missing = !is_quantised_              ? nullptr
                          : grid_.dtype == DType::F32 ? static_cast<void*>(&narrow_missing)
                                                      : &wide_missing;

    static std::mutex alone;
    std::unique_lock turn(alone, std::defer_lock);
    if (SUMAC_SYMBOL_IN(cfitsio(), fits_is_reentrant)() == 0) turn.lock();
    std::unique_ptr<OpenHdu> file = take_file();
    if (file->get()->Fptr->compress_type == RICE_1) require_whole_rice(*file, first, last);
    std::fill_n(samples.data(), samples.size(), std::byte{});
    int status = 0;
    int has_missing = 0;
    SUMAC_SYMBOL_IN(cfitsio(), fits_read_subset)(file->get(), type_code(), first.data(), last.data(), steps.data(),
                                                 missing, samples.data(), &has_missing, &status);
    require_success(status);
    source_.release(source_.text());
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(file));
  }

 private:
  /// The box is of whole tiles, one above another. Its pixels count from 1, along x first.
  void require_whole_rice(const OpenHdu& file, const std::vector<long>& first, const std::vector<long>& last) const {
    const FITSfile& table = *file.get()->Fptr;
    const std::size_t down = std::min<std::size_t>(first.size() - 1, 1);
    for (std::vector<long> corner = first; corner[down] <= last[down]; corner[down] += table.tilesize[down]) {
      i64 row = 0;
      i64 samples = 1;
      for (std::size_t axis = corner.size(); axis-- > 0;) {
        const i64 side = table.tilesize[axis];
        row = row * divide_up(table.znaxis[axis], side) + (corner[axis] - 1) / side;
        samples *= std::min<i64>(side, last[axis] + 1 - corner[axis]);
      }
      int status = 0;
      LONGLONG size = 0;
      LONGLONG offset = 0;
      SUMAC_SYMBOL_IN(cfitsio(), fits_read_descriptll)(file.get(), table.cn_compressed, row + 1, &size, &offset,
                                                       &status);
      require_success(status);
      // A tile that is empty here lies in another column.
      const u64 start =
          std::min<u64>(static_cast<u64>(table.datastart) + table.heapstart + offset, source_.bytes.size());
      const std::string_view tile = source_.text().substr(start, size);
      if (std::ssize(tile) != size ||
          (size > 0 && !is_whole_rice(tile, samples, table.rice_bytepix, table.rice_blocksize)))
        throw Error("its compressed tile {} is cut short or damaged. Copy or export it again", row + 1);
    }
  }

  int type_code() const {
    if (is_float(grid_.dtype)) return grid_.dtype == DType::F32 ? TFLOAT : TDOUBLE;
    return grid_.dtype == DType::U8 ? TBYTE : grid_.dtype == DType::I16 ? TSHORT : TINT;
  }

  std::unique_ptr<OpenHdu> take_file() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<OpenHdu>(source_, hdu_);
    std::unique_ptr<OpenHdu> file = std::move(idle_.back());
    idle_.pop_back();
    return file;
  }

  Source source_;
  i64 hdu_;
  ChunkedArray grid_;
  bool is_quantised_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<OpenHdu>> idle_;
};

bool is_quantised(const FitsHeader& header) {
  const auto names_scale = [](const std::string& card) {
    return keyword_of(card) == "ZSCALE" || (keyword_of(card).starts_with("TTYPE") && value_in(card) == "ZSCALE");
  };
  return std::ranges::any_of(header.cards, names_scale);
}

}  // namespace

ChunkedArray tiled_array(const Source& source, i64 hdu, const FitsHeader& header, std::vector<i64> lengths,
                         DType stored) {
  const std::string_view method = header.text("ZCMPTYPE");
  if (std::ranges::count(words("RICE_1 RICE_ONE GZIP_1 GZIP_2 PLIO_1 HCOMPRESS_1 NOCOMPRESS"), method) == 0)
    throw Error("its tiles are compressed with {}, which is not read. Unpack it with funpack", excerpt(method));
  if (stored == DType::I64 || lengths.size() > MAX_COMPRESS_DIM)
    throw Error("CFITSIO decodes no tiles of 64-bit integers or of over {} axes. Unpack it with Astropy",
                MAX_COMPRESS_DIM);
  std::vector<i64> tile = header.integers("ZTILE", std::ssize(lengths), 1);
  tile.front() = header.integer("ZTILE1", lengths.back());
  std::ranges::reverse(tile);
  ChunkedArray array{.lengths = std::move(lengths),
                     .chunk = tile,
                     .dtype = stored,
                     .is_clipped = true,
                     .kept_bytes = source.resident_bytes()};
  const u64 tile_bytes = array.chunk_bytes();
  i64 tiles = 1;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) tiles *= divide_up(array.lengths[axis], tile[axis]);
  if (const i64 rows = header.integer("NAXIS2", 0); rows != tiles)
    throw Error("the header is damaged: its size takes {} tiles, and it has {}", tiles, rows);
  // A tile is usually one row, which does not repay a call.
  if (tile.size() > 1) array.chunk[tile.size() - 2] *= items_in_band(tile_bytes);
  array.read = std::bind_front(
      &TileReader::read, std::make_shared<TileReader>(source, hdu, array, is_float(stored) && is_quantised(header)));
  return array;
}

}  // namespace sumac::io
