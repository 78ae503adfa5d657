// The kernels' sizes, chosen with sumac-bench on an H100 and an H200. Most depend on the 32-bit words in a step's
// state, which decide how many states fit in registers and in the 48 KB of shared memory that every GPU gives a block.
#pragma once

#include <cstddef>

#include "sumac/core/samples.hpp"

namespace sumac::gpu {

/// For every kernel but the tables' and the windows' tiles. 512 cost the scan along y a sixth.
inline constexpr int kThreads = 256;

/// A map repeats its program for each pixel of a run; this bounds the code that results.
inline constexpr std::size_t kMostUnrolledInstructions = 256;
/// Each warp ends with an atomic for each tally, so a map with tallies gets few warps that each take many pixels.
inline constexpr i64 kMostTallyingBlocks = 4096;

/// A pick first offers so many pixels, and at least so many for each key. Then it bounds what can still win, and
/// does so again each time that the pixels offered have grown by this factor.
inline constexpr i64 kFirstOffers = i64{1} << 19;
inline constexpr i64 kFirstOffersForKey = 16;
inline constexpr i64 kOffersGrowth = 3;
/// How many pixels a thread of a pick loads before it uses the first.
constexpr int pixels_in_flight(std::size_t instructions) { return instructions <= 24 ? 4 : instructions <= 96 ? 2 : 1; }
/// Likewise for a select, whose results are single bits. It loads several pixels at a time where it can.
constexpr int tested_in_flight(std::size_t instructions) {
  return instructions <= 12 ? 32 : instructions <= 24 ? 8 : pixels_in_flight(instructions);
}
inline constexpr int kMostLoadsInFlight = 8;

/// A table's blocks idle while they look back, so many small ones must share a multiprocessor.
inline constexpr int kTableWarps = 4;
constexpr int table_blocks(int words) { return words <= 2 ? 6 : 4; }
constexpr int table_lane_columns(int words) { return words == 1 ? 8 : words <= 8 ? 4 : 2; }
/// Adjacent columns for each lane. Two double the shuffles a pixel; eight scatter the stores.
inline constexpr int kTableRun = 4;
/// A warp takes as many rows as let the tile keep its samples, hold its row sums within these words, and leave enough
/// tiles.
inline constexpr int kMostTableRows = 128;
inline constexpr int kFewestTableRows = 8;
inline constexpr int kMostEdgeWords = 1024;
inline constexpr i64 kEnoughTiles = 1024;
/// Large states look back less often if they take more rows than they can keep.
inline constexpr int kLargeStateRows = 12;
inline constexpr int kLargeStateRowsRead = 3;
/// Rows in flight while summing a tile's edges, with at most one sum for each lane, and while writing its entries.
constexpr int table_rows_read(int words, int segments) { return words > 8 ? 2 : words > 2 || segments > 4 ? 4 : 8; }
constexpr int table_rows_written(int words, int segments) { return words > 8 || segments > 4 ? 1 : 2; }

/// A table through slices takes so many of them at once. Each group waits for the one before, so small slices are
/// better left to a scan.
inline constexpr int kSliceGroup = 8;
inline constexpr int kSliceGroupColumns = 2;
inline constexpr int kSliceGroupRows = 4;
inline constexpr i64 kLeastJoinedSlice = i64{1} << 16;

/// A scan with far fewer threads than this cuts its lines into chunks, unless they take only a few rounds.
inline constexpr i64 kEnoughLineThreads = i64{1} << 17;
inline constexpr i64 kFewRounds = 8;
/// Items that a thread takes in each round: across lines, and at most along a row.
constexpr int line_items(int words) { return words <= 4 ? 8 : words <= 12 ? 4 : 2; }
inline constexpr int kLineRun = 4;
/// A step with a sum of floats takes the items of the smallest states, and so may have no more words than this.
inline constexpr int kRoundingLineWords = 12;

/// A window with a sum of floats has the tiles of this many words, and shares its step with no more.
inline constexpr int kRoundingWindowWords = 4;

/// A block's threads, its rows, and the pixels of a row that one thread makes.
struct WindowTile {
  int threads;
  int down;
  int across;
};
/// Wide margins need a wide tile. Many outputs for a thread read them less often; few fill whole sectors in each store.
/// `run` is widest_run() of the store, and so must not affect the tiles of sums that round.
constexpr WindowTile window_tile(int words, i64 radius_x, i64 radius_y, int run) {
  const bool is_small = radius_x <= 4 && radius_y <= 4;
  const bool is_wide = radius_x > 48;
  if (words <= 2) {
    if (is_small && run <= 4) return {128, 16, 4};
    return is_wide                      ? WindowTile{512, 16, 8}
           : radius_x >= 8 && run == 16 ? WindowTile{256, 18, 16}
                                        : WindowTile{256, 16, 8};
  }
  if (words <= 4) return is_small ? WindowTile{128, 12, 4} : is_wide ? WindowTile{512, 12, 8} : WindowTile{256, 12, 12};
  return words <= 9 ? WindowTile{256, 4, 4} : WindowTile{words <= 16 ? 256 : 128, 3, 3};
}
/// How many of its threads share a multiprocessor, at least. Left alone, the compiler gives each the registers to
/// have all its loads in flight. With 0 it is left alone, which long programs need.
constexpr int resident_window_threads(int words, std::size_t load_instructions, std::size_t store_instructions) {
  if (words > 16) return 512;
  return words > 4 || load_instructions > 12 || store_instructions > 48 ? 0 : words == 4 ? 768 : 1024;
}
/// Beyond this radius, a tile takes the middle of a span from the totals of chunks.
inline constexpr i64 kWidestPlainRadius = 24;
/// A tile's cost a pixel grows with the radius, and beyond this the passes through memory are the cheaper.
constexpr int widest_tiled_radius(int words) { return words <= 4 ? 128 : words <= 9 ? 16 : 12; }
constexpr WindowTile window_row(int words) { return {words <= 12 ? 256 : 96, 1, words <= 4 ? 8 : words <= 8 ? 4 : 3}; }
/// The outputs that one thread makes in a pass along lines.
constexpr int window_group(int words) { return words <= 4 ? 16 : words <= 16 ? 4 : 2; }
/// Beyond this many chunk totals for each output, the totals are themselves slid over, which bounds the cost a pixel.
inline constexpr i64 kMostTotalsForOutput = 4;

/// A filter's block has a thread for each column of its tile and margins.
struct FilterTile {
  int threads;
  int down;
  /// How many share a multiprocessor; 0 leaves that to the compiler.
  int blocks = 0;
};
/// Wide margins need a wide tile, and a high one reads them less often.
constexpr FilterTile gauss_tile(i64 radius, int words) {
  return radius <= 16 ? FilterTile{256, words == 1 ? 24 : 16} : FilterTile{512, 24 / words, words == 1 ? 2 : 0};
}
/// The weights that one turn of a Gaussian's loop takes. Written out, they are constants, which short programs afford.
constexpr int gauss_chunk(i64 radius, int words, std::size_t instructions) {
  return (radius <= 16 || words == 1) && instructions <= 24 ? 128 : 8;
}
/// What a thread makes of a Gaussian that is too wide for tiles.
inline constexpr int kGaussRowOutputs = 8;

/// A box of up to so many samples is ranked by a network, for this block of pixels at once.
inline constexpr i64 kMostNetworkSamples = 49;
inline constexpr int kNetworkAcross = 4;
inline constexpr int kNetworkDown = 2;
inline constexpr int kMostRankRows = 32;
/// A larger box is taken in words, and up to so many stay in registers.
inline constexpr int kMostKeptPieces = 128;

/// The words in a row of a labelling's tile.
inline constexpr int kLabelTileWords = 8;

/// A sweep is a long wait for each of a few threads, so they are spread over many blocks.
inline constexpr int kSweepThreads = 64;

/// A watershed's tiles, within a slice and across slices.
inline constexpr int kFloodTile[3] = {32, 32, 1};
inline constexpr int kDeepFloodTile[3] = {16, 8, 8};
/// The links that a thread follows in one round.
inline constexpr int kFollowedLinks = 32;

/// A histogram's blocks stay until the band is done, since each ends by adding all its bins to the whole.
inline constexpr int kHistogramThreads = 512;
inline constexpr i64 kHistogramBlocks = 528;
inline constexpr int kHistogramLoads = 4;

/// A thread of measures goes down a column for so many rows, and for fewer where that would leave too few threads.
inline constexpr i64 kMostMeasuredRows = 32;
inline constexpr i64 kFewestMeasuredRows = 8;
inline constexpr i64 kEnoughMeasureThreads = i64{1} << 19;
constexpr int measured_in_flight(std::size_t instructions) {
  return instructions <= 32 ? 4 : instructions <= 96 ? 2 : 1;
}

}  // namespace sumac::gpu
