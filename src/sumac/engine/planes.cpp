#include "sumac/engine/planes.hpp"

#include <algorithm>

namespace sumac {

Planes::Planes(const Executable& executable, const Schedule& schedule, std::span<const Source> sources,
               Timings* timings)
    : plan_(executable.plan()), backend_(executable.backend()), sources_(sources), timings_(timings) {
  u64 end = 0;
  for (Slot slot = 0; slot < std::ssize(plan_.slots); ++slot) {
    if (schedule.homes[slot] == Home::Disk) offsets_[slot] = std::exchange(end, end + plan_.slots[slot].bytes());
  }
  if (end > 0) scratch_.emplace();
}

View Planes::allocate(Slot slot, Band layers) const {
  // The origin lies on a cache line as a whole plane's does, so each pixel is aligned alike in any band.
  constexpr i64 kLine = 64;
  const i64 layer_bytes = plan_.slots[slot].layer_bytes();
  const i64 skipped = (layers.first * layer_bytes % kLine + kLine) % kLine;
  const i64 bytes = layers.count * layer_bytes;
  return View::dense(backend_.allocate(skipped + bytes).slice(skipped, bytes), layers, layer_bytes);
}

View Planes::adopt(Slot slot, View plane, bool strided) const {
  const Plan::SlotInfo& info = plan_.slots[slot];
  plane.layers = {0, info.shape.layers()};
  if (strided) return plane;
  if (std::cmp_less(plane.memory.size(), info.bytes()))
    throw std::logic_error("an input plane is smaller than its header says");
  if (backend_.is_host() || reinterpret_cast<std::uintptr_t>(plane.origin) % Backend::kAlignment == 0) return plane;
  View aligned = allocate_whole(slot);
  backend_.copy(aligned.memory, plane.memory);
  return aligned;
}

void Planes::keep_earlier(Slot slot, const View& fresh, const View& old, i64 first_new) const {
  const Band kept = Band::between(fresh.layers.first, first_new);
  const i64 layer_bytes = plan_.slots[slot].layer_bytes();
  if (kept.count > 0) backend_.copy(fresh.part(kept, layer_bytes), old.part(kept, layer_bytes));
}

std::vector<View> Planes::fetch(const Member& member, const Turn& turn, std::vector<View> rooms) {
  const std::size_t count = member.slots.size();
  const i64 layers = member.shape.layers();
  const auto for_each_used = [&](const auto& visit) {
    for (std::size_t i = 0; i < count; ++i) {
      if (member.slots[i] != kNoSlot) visit(i, plan_.slots[member.slots[i]].layer_bytes());
    }
  };
  const bool is_inside = turn.work.first >= 0 && turn.work.end() <= layers;
  const bool can_map = member.kind == Member::Kind::Read && sources_[member.index].reader->map && is_inside;
  std::vector<Buffer> buffers(count);
  if (can_map)
    buffers = measure(timings_, Phase::Decode, [&] { return sources_[member.index].reader->map(turn.work); });
  const bool stays_mapped = can_map && backend_.is_host() && rooms.empty() && turn.held == turn.work;
  if (rooms.empty()) {
    rooms.resize(count);
    for_each_used([&](std::size_t i, i64 layer_bytes) {
      rooms[i] = stays_mapped ? View::dense(buffers[i], turn.work, layer_bytes) : allocate(member.slots[i], turn.held);
    });
  }

  // A margin that wraps is read from the other end, as a piece of its own.
  for (i64 first = turn.work.first; first < turn.work.end();) {
    const i64 source = (first % layers + layers) % layers;
    const Band piece{first, std::min(turn.work.end() - first, layers - source)};
    first = piece.end();
    if (!can_map) {
      for_each_used([&](std::size_t i, i64 layer_bytes) {
        buffers[i] =
            backend_.is_host() ? rooms[i].part(piece, layer_bytes) : Buffer::allocate(piece.count * layer_bytes);
      });
      measure(timings_, Phase::Decode, [&] { read(member, {source, piece.count}, buffers); });
    }
    for_each_used([&](std::size_t i, i64 layer_bytes) {
      if (!member.spilled.empty()) spill(member.slots[i], piece, buffers[i]);
      const Buffer room = rooms[i].part(piece, layer_bytes);
      if (room.data() != buffers[i].data())
        measure(timings_, Phase::Transfer, [&] { backend_.upload_into(room, buffers[i]); });
    });
  }
  return rooms;
}

void Planes::read(const Member& member, Band layers, std::span<const Buffer> buffers) {
  if (member.kind == Member::Kind::Read) return sources_[member.index].reader->read_into(layers, buffers);
  const u64 offset = offsets_.at(member.index) + layers.first * plan_.slots[member.index].layer_bytes();
  scratch_->read_at(offset, buffers.front().data(), buffers.front().size());
}

void Planes::spill(Slot slot, Band layers, const Buffer& samples) {
  const u64 offset = offsets_.at(slot) + layers.first * plan_.slots[slot].layer_bytes();
  measure(timings_, Phase::Encode, [&] { scratch_->write_at(offset, samples.data(), samples.size()); });
}

}  // namespace sumac
