// What the host tells each kernel beyond its programs' arguments. Both sides read this file.
#pragma once

#include "sumac/core/samples.hpp"

namespace sumac::gpu {

inline constexpr int kWarp = 32;
/// What every GPU gives a block.
inline constexpr int kMostSharedBytes = 48 << 10;

/// An array seen as lines of `length` items that lie `inner` apart. Item p of line (o, i) is at
/// (o * length + p) * inner + i.
struct Lines {
  i64 outer;
  i64 length;
  i64 inner;
};

struct CountLaunch {
  i64 count;
  void* data;
};

/// A block takes one chunk of some lines. Its threads form groups of `lanes` lines by `parts` places along them.
struct LineLaunch {
  Lines lines;
  i64 chunk_length;
  i64 chunks;
  int lanes;
  int parts;
  /// The items, unless programs load and store them.
  void* states;
  /// One state for each chunk, as lines of `chunks`: what a total writes, and what a scan starts from if it is set.
  void* chunk_states;
};

/// The most samples that a block keeps of its tile of a table, so that six blocks share a multiprocessor.
inline constexpr int kTileBytes = 32 << 10;
/// For each thread of a table.
inline constexpr int kMostBytesInFlight = 256;

/// How a block takes its tile of a table.
struct TableLayout {
  int warps;
  /// For each warp.
  int rows;
  /// A lane has `run` adjacent columns in each segment.
  int run;
  int segments;
  /// Rows in flight while summing the edges, and while writing the entries.
  int rows_read;
  int rows_written;
  /// Whether a run takes two stores, of which neighbouring lanes then trade one.
  bool trades_halves;

  constexpr int width() const { return kWarp * run * segments; }
  constexpr int height() const { return warps * rows; }
};

/// All that it points to starts as zeros.
struct TableLaunch {
  u32 tiles_across;
  u32 tiles_down;
  /// How many tiles have been started.
  u64* claimed;
  /// For each tile, a word for each sum of each of its rows, and of each of its columns.
  u64* row_posts;
  u64* column_posts;
};

/// States that are kept as one plane for each of their 32-bit words, so that a warp's accesses coalesce.
struct WordPlanes {
  u32* words;
  i64 stride;
};

struct TileLaunch {
  i64 tiles_across;
  i64 tiles_down;
  WordPlanes source;
  WordPlanes sink;
};

/// Output p of each line is the fold of the `span` items from p + `offset` on. A thread makes a group of outputs,
/// and chunk c is the first items of the spans of group c.
struct SlideLaunch {
  Lines lines;
  i64 outputs;
  i64 offset;
  i64 span;
  /// How many of the items that a group shares come from `coarse`, and from which entries: `coarse_count` of them,
  /// starting `coarse_offset` after the group's own number, in lines of `coarse_length`.
  i64 covered;
  i64 coarse_offset;
  i64 coarse_count;
  i64 coarse_length;
  WordPlanes coarse;
  WordPlanes source;
  WordPlanes sink;
};

/// Bits are kept in 32-bit words, and each row starts a new word.
struct SelectLaunch {
  i64 row_words;
  i64 words;
  /// One plane of words for each test, with spare words before the first and after the last.
  u32* tests;
  u32* chosen;
  /// For each block: first how many of its bits are set, then how many are set before it.
  i64* counts;
  i64* indices;
};

struct PickLaunch {
  u64 lowest_key;
  u64* keys;
  u64* ranks;
  u64* indices;
};

struct MarkLaunch {
  i64 count;
  const i64* indices;
  bool* plane;
};

/// In PickLaunch::indices: no pixel.
inline constexpr u64 kNobody = ~u64{0};

}  // namespace sumac::gpu
