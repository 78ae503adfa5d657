// Sorts a plan's steps into passes over the image. Within a pass, planes flow from step to step in bands.
#pragma once

#include <span>
#include <vector>

#include "sumac/engine/ends.hpp"

namespace sumac {

/// Something that takes its turn on each band of a pass.
struct Member {
  enum class Kind : u8 {
    Read,     ///< Source number `index`.
    Reload,   ///< Slot `index`, from the scratch file.
    Compute,  ///< Stage `index` of the plan.
    Write,    ///< Consumer number `index`.
  };
  /// What it reads by bands of the planes of an earlier member.
  struct Need {
    int from;
    Margin margin;
    bool wraps;
    Slot wider;
  };
  /// A slot that no later member uses.
  struct LastUse {
    Slot slot;
    /// The member whose bands it holds; or -1 if it is whole, and no later pass uses it either.
    int from;
  };

  Kind kind;
  int index;
  Shape shape;
  /// As in io::Reader.
  i64 grain = 1;
  i64 phase = 0;
  /// It can fetch any layers at no extra cost, so nothing of one band is kept for the next.
  bool refetches = false;
  /// What it makes; for a Read, kNoSlot for each unused channel. For a Write, what it takes.
  std::vector<Slot> slots = {};
  /// Those of them that it also writes to the scratch file.
  std::vector<Slot> spilled = {};
  std::vector<Need> needs = {};
  std::vector<LastUse> last_uses = {};
};

struct Pass {
  /// Each comes after those that it reads.
  std::vector<Member> members;
  bool backward = false;
  /// The most that any member has.
  i64 layers = 0;
  /// The layers by which each round moves on.
  i64 band = 0;
  /// So many rounds are under way at once: one being read, one computed, one written.
  int rounds_in_flight = 1;
  /// What the whole planes take meanwhile, in the back end's memory.
  f64 whole_bytes = 0;
};

/// Where a slot's samples are between being made and being read.
enum class Home : u8 {
  Bands,   ///< Only the layers in use exist. An input that several passes need is read again.
  Memory,  ///< Whole, in the back end's memory.
  Disk,    ///< In bands within each pass, and in a scratch file between them.
};

struct Passes {
  /// Their bands are not yet sized.
  std::vector<Pass> passes;
  /// For each slot.
  std::vector<Home> homes;
  /// The sources that are read whole before the first pass.
  std::vector<int> preloaded;
  /// Whether some plane is in memory that need not be.
  bool could_spill = false;
};

/// The outputs that no consumer takes stay whole in memory. With `spills`, a plane that a later pass needs does not.
Passes make_passes(const Plan& plan, std::span<const Source> sources, std::span<const Consumer> consumers, bool is_host,
                   bool spills);

}  // namespace sumac
