#include "sumac/io/formats/fits/write_header.hpp"

#include <algorithm>

#include "sumac/io/axes.hpp"
#include "sumac/io/notes.hpp"
#include "sumac/io/number_text.hpp"
#include "sumac/io/text.hpp"

namespace sumac::io {
namespace {

/// Moves the cards that count pixels along one axis, in every coordinate system.
void move_reference_pixels(FitsHeader& header, std::size_t axis, f64 first_pixel) {
  const auto key = [&](std::string_view root) { return fmt::format("{}{}", root, axis + 1); };
  for (const std::string& card : std::vector(header.cards)) {
    if (!keyword_of(card).starts_with(key("CTYPE"))) continue;
    const std::string reference = std::string("CRPIX").append(keyword_of(card).substr(5));
    if (header.text(reference).empty()) header.add(reference, "0");
  }
  for (std::string& card : header.cards) {
    const std::string keyword(keyword_of(card));
    const bool is_corner = keyword == key("CNPIX");
    if (!keyword.starts_with(key("CRPIX")) && keyword != key("LTV") && !is_corner) continue;
    const f64 value = FitsHeader{{card}}.number(keyword).value_or(0);
    card = fits_card(keyword, fits_number(is_corner ? value + first_pixel : value - first_pixel));
  }
}

FitsHeader kept_cards(const ImageInfo& info) {
  const std::vector<f64>& first_pixel = info.geometry.first_pixel;
  FitsHeader kept;
  for (const auto& [format, name, card, undone_by] : info.meaning.attributes) {
    const bool is_card =
        format == kFitsFormat && name == kFitsCard && card.size() == kFitsCardBytes && !is_storage_card(card);
    if (is_card && (!first_pixel.empty() || !is_place_card(card))) kept.cards.push_back(card);
  }
  const std::string letters = fits_axes_for(info);
  for (std::size_t axis = 0; axis < letters.size(); ++axis) {
    const std::size_t role = std::string_view("xyz").find(letters[axis]);
    if (role < first_pixel.size() && first_pixel[role] != 0) move_reference_pixels(kept, axis, first_pixel[role]);
  }
  return kept;
}

void add_blank(FitsHeader& header, ImageInfo& info) {
  std::optional<Nodata>& nodata = info.meaning.nodata;
  u64 bits = 0;
  if (!is_integer(info.dtype) || !nodata || nodata->state == Nodata::State::Replaced ||
      !parse_sample(nodata->value, info.dtype, &bits, 0))
    return;
  const FitsType type = FitsType::of(info.dtype);
  if (type.zero != 0) bits ^= u64{1} << (8 * size_of(type.stored) - 1);
  header.add("BLANK", sample_text(&bits, type.stored, 0));
  nodata.reset();
}

}  // namespace

std::string fits_axes_for(const ImageInfo& info) {
  std::string letters(find_attribute(info.meaning.attributes, kFitsFormat, kFitsAxes).value_or(""));
  letters.resize(std::min({letters.size(), letters.find_first_of("ct"), std::size_t{6}}));
  const bool is_usual = letters.starts_with("xy") && letters.find_first_not_of("z-", 2) == std::string::npos &&
                        std::ranges::count(letters, 'z') < 2;
  if (!is_usual) letters = "xy";
  if (info.depth_of_frame() > 1 && letters.find('z') == std::string::npos) letters += 'z';
  if (info.frames > 0) letters += 't';
  if (info.channels.size() > 1) letters += 'c';
  return letters;
}

void add_array_cards(FitsHeader& header, const ImageInfo& info, std::string_view prefix) {
  const std::vector<i64> lengths = lengths_along(fits_axes_for(info), info);
  header.add(fmt::format("{}BITPIX", prefix), std::to_string(FitsType::of(info.dtype).bitpix()));
  header.add(fmt::format("{}NAXIS", prefix), std::to_string(lengths.size()));
  for (std::size_t axis = 0; axis < lengths.size(); ++axis)
    header.add(fmt::format("{}NAXIS{}", prefix, axis + 1), std::to_string(lengths[axis]));
}

void add_describing_cards(FitsHeader& header, ImageInfo info) {
  Scale scale = take_shared_scale(info);
  scale.offset += scale.factor * FitsType::of(info.dtype).zero;
  if (scale != Scale{}) {
    header.add("BSCALE", fits_number(scale.factor));
    header.add("BZERO", fits_number(scale.offset));
  }
  add_blank(header, info);
  std::ranges::copy(kept_cards(info).cards, std::back_inserter(header.cards));

  if (is_float(info.dtype)) info.meaning.nodata.reset();
  Notes notes = Notes::describing(info);
  if (info.dtype == DType::Bool) notes.set("dtype", "bool");
  if (notes.are_idle()) return;
  const std::string letters = fits_axes_for(info);
  notes.set("axes", std::string(letters.rbegin(), letters.rend()));
  std::string text = notes.text("=");
  std::ranges::replace(text, '\n', '\\');
  constexpr std::size_t kRoom = kFitsCardBytes - kFitsNoteStart.size();
  for (std::size_t at = 0; at < text.size(); at += kRoom)
    header.cards.push_back(fmt::format("{}{:{}}", kFitsNoteStart, text.substr(at, kRoom), kRoom));
}

}  // namespace sumac::io
