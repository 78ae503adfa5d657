// The work of a call, for the C++ and the Python library. Errors keep their kinds, and the program's flags.
#pragma once

#include "sumac/api/cpp/builders.hpp"
#include "sumac/api/cpp/call.hpp"

namespace sumac::v1 {

/// Computes on `device`, and gives planes in the memory of `home`. None of them is the caller's.
std::vector<Buffer> compute(const Call& call, const PreparedCall& prepared, Device device, Device home,
                            const Warn& on_warning);

/// The call must be of the request's operands.
std::shared_ptr<const PreparedCall> prepare_lists(const Call& call, const ListRequest& request, Device device);

/// The work of evaluate_into(), for the output's memory or else for the engine's own.
std::shared_ptr<const PreparedCall> prepare_for(const Call& call, const Term& output, Device device);

/// Throws UsageError unless it is the caller's memory, and can take a result.
const Term& writable(const Image& output);
/// On the output's device, and on a GPU within this thread's stream.
void queue_into(const Call& call, const Term& output, const Warn& on_warning);
/// On `device`, after all the caller's own work. It has finished when it returns.
void compute_into(const Call& call, const Term& output, Device device, const Warn& on_warning);

}  // namespace sumac::v1
