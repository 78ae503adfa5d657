#include "sumac/batch/result_parts.hpp"

namespace sumac::batch {

void HeldResult::add(Band layers, std::span<const Buffer> buffers) {
  Part& part = parts_.emplace_back(Part{layers, {buffers.begin(), buffers.end()}, {}});
  u64 bytes = 0;
  for (const Buffer& buffer : buffers) bytes += Buffer::footprint(buffer.size());
  if (bytes <= room_) {
    room_ -= bytes;
    return;
  }
  if (!scratch_) scratch_.emplace();
  part.offset = scratch_bytes_;
  for (Buffer& buffer : part.buffers) {
    scratch_->write_at(scratch_bytes_, buffer.data(), buffer.size());
    scratch_bytes_ += buffer.size();
    buffer = Buffer(nullptr, buffer.size());
  }
}

void HeldResult::replay(const TakePart& take) const {
  for (auto [layers, buffers, offset] : parts_) {
    for (std::size_t i = 0; offset && i < buffers.size(); *offset += buffers[i++].size()) {
      buffers[i] = Buffer::allocate(buffers[i].size());
      scratch_->read_at(*offset, buffers[i].data(), buffers[i].size());
    }
    take(layers, buffers);
  }
}

}  // namespace sumac::batch
