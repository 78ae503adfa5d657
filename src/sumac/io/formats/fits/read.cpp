// Reads FITS: one HDU, which is a plain array or a table of compressed tiles.
#include <algorithm>
#include <cmath>

#include "sumac/io/array.hpp"
#include "sumac/io/axes.hpp"
#include "sumac/io/formats/fits/read_tiles.hpp"
#include "sumac/io/gzip.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/parts.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

struct Hdu {
  i64 number;
  FitsHeader header = {};
  i64 data_offset = 0;
  f64 data_end = 0;
  bool is_tiled = false;
  /// Of its image, slowest first; or none.
  std::vector<i64> lengths = {};

  NamedArray named() const {
    const std::string_view name = header.text("EXTNAME");
    return {fmt::format("{}{}{}", number, name.empty() ? "" : " ", name), lengths};
  }
};

/// Nothing if the file ends within the header.
std::optional<Hdu> read_hdu(const Source& file, i64 offset, i64 number) {
  Hdu hdu{number};
  FitsHeader& header = hdu.header;
  bool has_doubtful_card = false;
  for (std::string card;; offset += kFitsCardBytes) {
    card = file.text().substr(offset, kFitsCardBytes);
    if (card.size() < kFitsCardBytes) return std::nullopt;
    if (keyword_of(card) == "END") break;
    const auto is_unfit = [](char letter) { return letter < ' ' || letter > '~'; };
    // Old files have stray bytes, but samples have far more.
    if (std::ranges::count_if(card, is_unfit) > std::ssize(card) * 3 / 4)
      throw Error("the header is damaged: it has no END");
    has_doubtful_card |= is_storage_card(card) && std::ranges::any_of(card.substr(0, card.find('/')), is_unfit);
    std::ranges::replace_if(card, is_unfit, ' ');
    header.cards.push_back(card);
  }
  hdu.data_offset = round_up(offset + 1, kFitsBlockBytes);

  std::vector<i64> lengths = header.integers("NAXIS", header.integer("NAXIS", 0), 0);
  const bool has_groups = header.text("GROUPS") == "T" && !lengths.empty() && lengths[0] == 0;
  f64 count = lengths.empty() ? 0 : 1;
  for (const i64 length : std::span(lengths).subspan(has_groups ? 1 : 0)) count *= static_cast<f64>(length);
  const f64 bytes = std::abs(header.number("BITPIX").value_or(0)) / 8 * header.number("GCOUNT").value_or(1) *
                    (header.number("PCOUNT").value_or(0) + count);
  if (bytes < 0 || std::isnan(bytes)) throw Error("the header is damaged: HDU {} claims {} bytes", number, bytes);
  hdu.data_end = static_cast<f64>(hdu.data_offset) + bytes;

  hdu.is_tiled = header.text("XTENSION") == "BINTABLE" && header.text("ZIMAGE") == "T";
  // CFITSIO would read such a card in its own way.
  if (hdu.is_tiled && has_doubtful_card)
    throw Error("the header is damaged: HDU {} has stray bytes in its layout", number);
  if (hdu.is_tiled) lengths = header.integers("ZNAXIS", header.integer("ZNAXIS", 0), 0);
  const bool is_array =
      number == 0 || hdu.is_tiled || header.text("XTENSION") == "IMAGE" || header.text("XTENSION") == "IUEIMAGE";
  if (is_array && std::ranges::count(lengths, 0) == 0) hdu.lengths.assign(lengths.rbegin(), lengths.rend());
  return hdu;
}

/// The HDU that --part names, or the first with an image. It lists all those with an image.
Hdu find_hdu(const Source& file, const ReadOptions& options, std::vector<NamedArray>& images) {
  std::optional<Hdu> chosen;
  FitsHeader primary;
  bool is_cut = false;
  for (i64 offset = 0, number = 0; number == 0 || file.text().substr(offset).starts_with("XTENSION"); ++number) {
    std::optional<Hdu> hdu = read_hdu(file, offset, number);
    is_cut = !hdu;
    if (is_cut) break;
    if (number == 0) primary = hdu->header;
    if (!hdu->lengths.empty()) images.push_back(hdu->named());
    is_cut = hdu->data_end > static_cast<f64>(file.bytes.size());
    offset = is_cut ? std::ssize(file.text())
                    : std::min(round_up(static_cast<i64>(hdu->data_end), kFitsBlockBytes), std::ssize(file.text()));
    const bool is_named = options.part.empty() || parse_integer(options.part) == number ||
                          lower_case(options.part) == lower_case(hdu->header.text("EXTNAME"));
    if (!chosen && is_named && !hdu->lengths.empty()) chosen = std::move(hdu);
  }
  if (!chosen && is_cut) throw Error("the file is cut short before its image. Copy or export it again");
  if (!chosen && options.part.empty()) throw Error("it holds only tables and headers, and no image");
  if (!chosen) fail_to_find_part(images, options);
  require_bytes(file.bytes.size(), chosen->data_end);
  if (is_cut) options.warn("the file is cut short after this image");

  FitsHeader& header = chosen->header;
  for (const std::string& card : header.text("INHERIT") == "T" ? primary.cards : std::vector<std::string>()) {
    if (!is_storage_card(card) && !value_in(card).empty() && header.text(keyword_of(card)).empty())
      header.cards.push_back(card);
  }
  return *std::move(chosen);
}

Notes notes_in(const FitsHeader& header) {
  std::string text;
  for (const std::string_view card : header.cards) {
    if (card.starts_with(kFitsNoteStart)) text += trim(card.substr(kFitsNoteStart.size()));
  }
  std::ranges::replace(text, '\\', '\n');
  return Notes::parse(text);
}

/// Beyond x and y, the first axis that has a length is z, and the next holds channels. Radio maps have some of
/// length 1.
std::string axes_of_hdu(const Hdu& hdu, const Notes& notes, const ReadOptions& options) {
  const std::vector<i64>& lengths = hdu.lengths;
  if (!options.axes.empty()) {
    require_axes(options.axes, lengths);
    return options.axes;
  }
  if (std::string noted = notes.get("axes").value_or(""); fit_axes(noted, lengths)) return noted;
  std::string letters;
  std::string_view unused = "xyzc";
  for (std::size_t axis = lengths.size(); axis-- > 0;) {
    const bool is_idle = letters.size() >= 2 && lengths[axis] == 1;
    if (!is_idle && unused.empty())
      throw Error("it has the axes {}, more than depth, height, width and channels. Name them with --axes",
                  lengths_text(lengths));
    letters.insert(0, 1, is_idle ? '-' : unused.front());
    unused.remove_prefix(is_idle ? 0 : 1);
  }
  return letters;
}

DType stored_type_of(const Hdu& hdu) {
  const i64 bitpix = hdu.header.integer(hdu.is_tiled ? "ZBITPIX" : "BITPIX", 0);
  for (const DType type : {DType::U8, DType::I16, DType::I32, DType::I64, DType::F32, DType::F64}) {
    if (FitsType{type}.bitpix() == bitpix) return type;
  }
  throw Error("the header is damaged: its BITPIX is {}", bitpix);
}

/// The type that the scale makes of the stored one, if that is all it does.
std::optional<DType> shifted_type(DType stored, const Scale& scale) {
  for (const DType type : {DType::I8, DType::U16, DType::U32, DType::U64}) {
    if (FitsType::of(type).stored == stored && scale == Scale{1, FitsType::of(type).zero}) return type;
  }
  return std::nullopt;
}

void read_blank(const Hdu& hdu, DType stored, ImageInfo& info) {
  const char* const keyword = hdu.is_tiled && !hdu.header.text("ZBLANK").empty() ? "ZBLANK" : "BLANK";
  if (is_float(stored) || hdu.header.text(keyword).empty()) return;
  const i64 blank = hdu.header.integer(keyword, 0);
  if (!Nodata{std::to_string(blank)}.fits(stored) && stored != DType::I64) return;
  u64 bits = static_cast<u64>(blank);
  if (info.dtype != stored && info.dtype != DType::Bool) bits ^= u64{1} << (8 * size_of(stored) - 1);
  info.meaning.nodata = {sample_text(&bits, info.dtype == DType::Bool ? stored : info.dtype, 0)};
}

void keep_cards(const FitsHeader& header, const std::string& letters, ImageInfo& info) {
  const bool has_channels = letters.find('c') != std::string::npos;
  for (const std::string& card : header.cards) {
    if (is_storage_card(card) || trim(card).empty()) continue;
    const std::string_view keyword = keyword_of(card);
    const Change undone_by = keyword == "DATAMIN" || keyword == "DATAMAX"
                                 ? kAnyChange
                                 : Change{.samples = keyword == "BUNIT",
                                          .channels = has_channels && is_place_card(card) &&
                                                      keyword.find_first_of("12") == std::string_view::npos};
    info.meaning.attributes.push_back({kFitsFormat, kFitsCard, card, undone_by});
  }
  info.meaning.attributes.push_back({kFitsFormat, kFitsAxes, {letters.rbegin(), letters.rend()}});
  if (letters.ends_with("yx") || letters == "x") info.geometry.first_pixel = {0, 0, 0};
}

Decoder open_fits(const Source& source, const ReadOptions& options) {
  const Source file = is_gzip(source.text()) ? inflated({source}, options.max_memory) : source;
  std::vector<NamedArray> images;
  const Hdu hdu = find_hdu(file, options, images);
  if (images.size() > 1 && options.part.empty() && !options.takes_first)
    options.warn(
        fmt::format("it holds {} images. Reading HDU {} only; --part chooses another", images.size(), hdu.number));
  const DType stored = stored_type_of(hdu);
  const Scale scale{hdu.header.number("BSCALE").value_or(1), hdu.header.number("BZERO").value_or(0)};
  const std::optional<DType> shifted = options.raw ? std::nullopt : shifted_type(stored, scale);
  const Notes notes = notes_in(hdu.header);
  const std::string letters = axes_of_hdu(hdu, notes, options);
  Array array = dense_array(hdu.lengths, letters, shifted.value_or(stored));

  Decoder decoder = array.decoder();
  ImageInfo& info = decoder.info;
  list_parts(decoder.contents, images, hdu.named().name);
  if (notes.apply_to(info, decoder.frames()) && notes.get("dtype") == "bool" && info.dtype == DType::U8 &&
      scale == Scale{})
    info.dtype = DType::Bool;
  decoder.is_scaled_by_default = true;
  for (const std::string& name : info.channels) {
    if (!shifted && scale != Scale{}) info.meaning.channels[name].scale = scale;
  }
  read_blank(hdu, stored, info);
  keep_cards(hdu.header, letters, info);

  if (hdu.is_tiled) {
    ChunkedArray tiles = tiled_array(file, hdu.number, hdu.header, hdu.lengths, stored);
    tiles.letters = letters;
    set_chunked_array(decoder, std::move(tiles));
  } else {
    array.layout.offset = hdu.data_offset;
    array.layout.big_endian = true;
    decoder.start = std::bind_front(decode_stored, file, array.layout);
  }
  if (shifted) flip_stored_signs(decoder);
  return decoder;
}

}  // namespace

const ReadCodec kFitsReader = {
    .recognises = [](std::string_view bytes) { return plain_start(bytes, kFitsCardBytes).starts_with("SIMPLE  ="); },
    .open = open_fits,
    .takes_part = true,
    .takes_axes = true,
};

}  // namespace sumac::io
