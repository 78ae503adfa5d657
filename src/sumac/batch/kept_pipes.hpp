// A pipe cannot be read or written twice. So while a GPU may yet fail and leave an item to the CPU, what comes from a
// pipe is kept in memory, and what is meant for one waits there.
#pragma once

#include "sumac/batch/evaluator.hpp"

namespace sumac::batch {

/// A reader of planes that are in memory by the time that it is first used.
io::Reader in_memory(const ImageInfo& info, std::function<std::vector<Buffer>()> whole_planes);

bool reads_a_pipe(const OpenItem& opened);

/// The size of the item's images that would be kept.
u64 piped_bytes(const OpenItem& opened, const Sink& sink);

/// Reads each input that is a pipe to its end, after which it can be read any number of times. Gives their size.
u64 keep_piped_inputs(OpenItem& opened);

}  // namespace sumac::batch
