// NIfTI's spacing, units, qform and sform, as geometry and back.
#pragma once

#include "sumac/core/image.hpp"
#include "sumac/io/formats/nifti/header.hpp"

namespace sumac::io::nifti {

/// The sform counts if there is one. The qform is then kept as an attribute, with both codes.
void read_place(const Header& header, ImageInfo& info);
/// Moves what the header has fields for out of the geometry.
void take_place(ImageInfo& info, Header& header);

}  // namespace sumac::io::nifti
