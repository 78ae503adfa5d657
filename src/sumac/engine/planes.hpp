// The memory of a run's planes, and their way into it from readers and from the scratch file.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "sumac/engine/executable.hpp"
#include "sumac/engine/rounds.hpp"
#include "sumac/engine/timing.hpp"
#include "sumac/io/scratch_file.hpp"

namespace sumac {

/// One thread may fetch while another spills.
class Planes {
 public:
  Planes(const Executable& executable, const Schedule& schedule, std::span<const Source> sources, Timings* timings);

  /// Room for these layers of a slot.
  View allocate(Slot slot, Band layers) const;
  View allocate_whole(Slot slot) const { return allocate(slot, {0, plan_.slots[slot].shape.layers()}); }
  /// A caller's plane, as a step can read it.
  View adopt(Slot slot, View plane, bool strided) const;
  /// Copies the layers of `fresh` that come before `first_new` from `old`.
  void keep_earlier(Slot slot, const View& fresh, const View& old, i64 first_new) const;

  /// A view for each of a Read's or a Reload's slots, with the turn's new layers filled in. They are `rooms`, if given.
  std::vector<View> fetch(const Member& member, const Turn& turn, std::vector<View> rooms = {});
  /// Writes layers that are on the host to the scratch file.
  void spill(Slot slot, Band layers, const Buffer& samples);

 private:
  /// Fills buffers on the host with layers that lie within the plane.
  void read(const Member& member, Band layers, std::span<const Buffer> buffers);

  const Plan& plan_;
  Backend& backend_;
  std::span<const Source> sources_;
  Timings* timings_;
  std::optional<io::ScratchFile> scratch_;
  /// Where each slot that goes there starts in it.
  std::map<Slot, u64> offsets_;
};

}  // namespace sumac
