// The CPU back end's sizes. They suit a core with 32 KB of L1 and 512 KB of L2, and were measured on a Zen 3.
#pragma once

#include "sumac/core/shape.hpp"

namespace sumac::cpu {

inline constexpr i64 kCacheLine = 64;

/// Pointwise kernels work on whole blocks of this many samples, a 256-bit vector of bytes, so they have no tail loops.
inline constexpr i64 kBlock = 32;

/// A program's strip is the longest whose registers fit in this much of L1.
inline constexpr i64 kRegisterBytes = 24 << 10;
/// Below this the calls cost more than spilling to L2 does.
inline constexpr i64 kShortestStrip = 128;
inline constexpr i64 kLongestStrip = 4096;
/// A total of floats adds up this many at a time, so that its rounding does not depend on the strip.
inline constexpr i64 kTotalRun = kShortestStrip;

/// The least work that is worth handing to another thread.
inline constexpr i64 kTaskPixels = 32 << 10;
inline constexpr i64 kCopiedBytes = 1 << 20;

/// A step that writes this much would only push its inputs out of the cache, so it writes around the cache.
inline constexpr i64 kStreamingBytes = 16 << 20;

/// How far ahead of itself a sweep asks for its input.
inline constexpr i64 kPrefetchPixels = 1024;
/// And a gather, in indices.
inline constexpr i64 kGatherAhead = 64;

/// How many adjacent columns one task takes down the image. Fewer waste the prefetcher; more spill their state.
inline constexpr i64 kFewestColumns = 128;
inline constexpr i64 kMostColumns = 4096;
/// With this many for each thread, a table is faster by columns than by chunks.
inline constexpr i64 kWideColumns = 2048;

/// Lines that give fewer tasks than this are cut into chunks, although a scan must then read its input twice.
inline constexpr i64 kFewestTasks = 8;
inline constexpr i64 kChunkPixels = 256 << 10;
/// A table is cut into this many chunks or more, so that many threads share it evenly. But handing on a chunk's totals
/// costs about three rows, so none is lower than this.
inline constexpr i64 kWantedChunks = 64;
inline constexpr i64 kFewestChunkRows = 32;

/// A volume whose slices have this many pixels gives each thread rows of its own, and so gets its table in one step.
inline constexpr i64 kLargeSlice = 64 << 10;

/// The totals of columns take this many rows before they go back to the cache; those of a moment table take fewer.
inline constexpr i64 kColumnRows = 4;
inline constexpr i64 kRowsInRegisters = 2;
/// Its terms are written in turn, this many pixels of each. Runs of one or two cache lines take a third longer.
inline constexpr i64 kPointRun = 128;

/// Sums and extremes of boxes up to this radius join each sample in turn. They take this many rows at once, and pad
/// each with this many bytes.
inline constexpr i64 kWidestDirectRadius = 3;
inline constexpr i64 kDirectRows = 4;
inline constexpr i64 kWindowPadding = 4 * kCacheLine;
/// A window tile is as wide as keeps its rows in this much of L2.
inline constexpr i64 kWindowBytes = 256 << 10;
/// It takes up to this much, to be this many times as wide as its margins.
inline constexpr i64 kMostWindowBytes = 1 << 20;
inline constexpr i64 kLikedTileToMargin = 16;
/// But on each axis it is at least this many times its margins, which neighbouring tiles compute again.
inline constexpr i64 kTileToMargin = 4;
inline constexpr i64 kWindowTileRows = 256;
/// Windows that reach across slices keep a tile of each of those slices.
inline constexpr i64 kWindowTileEdge = 64;

/// A tile of a Gaussian is as wide as keeps its rows in kWindowBytes, within these bounds; and at least so high.
inline constexpr i64 kNarrowestGaussTile = 256;
inline constexpr i64 kWidestGaussTile = 1024;
inline constexpr i64 kGaussTileRows = 128;

/// A box of up to so many samples is ranked by a network, which makes this many rows at once.
inline constexpr i64 kMostNetworkSamples = 125;
inline constexpr i64 kNetworkRows = 8;
/// A tile of ranks, in a slice and in a box that crosses slices.
inline constexpr Triple kRankTile{512, 64, 1};
inline constexpr Triple kDeepRankTile{256, 32, 8};
/// The samples around a cell of a tile are sorted together. Its side is at least this, and this many radii.
inline constexpr i64 kRankCellSide = 24;
inline constexpr i64 kRankCellRadii = 3;

/// The most lines whose distances one task finds.
inline constexpr i64 kMostDistanceLines = 1024;

/// A watershed's tiles, whose grounds and values stay in L2.
inline constexpr Triple kFloodTile{256, 64, 1};
inline constexpr Triple kDeepFloodTile{64, 24, 16};

/// Picking uses an array with an entry for every key up to this many keys, if the band is not much smaller, or up to
/// one for this many pixels.
inline constexpr i64 kDenseKeys = 1 << 20;
inline constexpr i64 kPixelsPerDenseKey = 8;
/// Each thread has its own array if it has this many pixels for each key.
inline constexpr i64 kPixelsPerOwnKey = 2;
/// Without an array, each task remembers the best pixel of this many recent keys, to shorten the sort.
inline constexpr int kRecentKeyBits = 15;

/// A histogram of up to so many bins is kept four times, so that equal samples side by side do not wait for each other.
inline constexpr i64 kMostCopiedBins = 4096;
/// A task of measures keeps the words of this many keys to itself, before it adds them to the table.
inline constexpr i64 kHeldKeys = 4096;

}  // namespace sumac::cpu
