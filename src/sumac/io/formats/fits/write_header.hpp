// The cards that describe a result.
#pragma once

#include "sumac/core/image.hpp"
#include "sumac/io/formats/fits/cards.hpp"

namespace sumac::io {

/// A letter for each axis, fastest first. Axes of length 1 that the input had stay, since its cards count them.
std::string fits_axes_for(const ImageInfo& info);
/// BITPIX, NAXIS and the lengths, each after `prefix`.
void add_array_cards(FitsHeader& header, const ImageInfo& info, std::string_view prefix);
/// The scale and the blank, the input's cards, and the notes.
void add_describing_cards(FitsHeader& header, ImageInfo info);

}  // namespace sumac::io
