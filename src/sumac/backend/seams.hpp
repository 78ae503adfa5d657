// Joins the pieces of objects that meet where two bands do, or across a periodic edge. That is a small part of the
// work, so both back ends leave it to the host.
#pragma once

#include "sumac/backend/backend.hpp"

namespace sumac {

/// Labels some layers of a frame's band as an image of their own, from `before` + 1 on. Gives how many labels it used,
/// as an i64 in the back end's memory.
using LabelBand = std::function<Buffer(const Frame& frame, Band layers, u64 before)>;

/// `label_band` gets fewer than 2^32 pixels at a time, and takes `pixel_bytes` for each.
Task label_in_bands(const LabelStep& step, Backend& backend, LabelBand label_band, f64 pixel_bytes);

}  // namespace sumac
