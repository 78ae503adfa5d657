// Label images as colours and as outlines. Both are worked out in the graph, before a picture is shrunk.
#pragma once

#include "sumac/graph/graph.hpp"
#include "sumac/view/canvas.hpp"
#include "sumac/view/layout.hpp"

namespace sumac::view {

/// R, G and B in u8: a colour for each key, which is far from those of the next keys. 0 and NaN are black.
Channels key_colours(const Channels& keys);

/// Two planes of u8: a bit for each side of a pixel where its object ends, within its slice; and 1 if there is any.
std::vector<Value> outlines_of(Value labels);
/// `outlines` has those planes at the layout's size. Shrinking by `reduction` has thinned the second.
void draw_outlines(const Canvas& canvas, const Image& outlines, const Layout& layout, f64 reduction);

}  // namespace sumac::view
