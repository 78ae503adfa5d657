#include "sumac/ops/operation.hpp"

#include <algorithm>

namespace sumac::ops {

// CMakeLists.txt makes this of its list of operations: sat_operation(), moments_operation() and so on.
Operation SUMAC_OPERATIONS;

std::vector<const OptionGroup*> Operation::option_groups() const {
  std::vector<const OptionGroup*> groups = shared_options;
  groups.insert(groups.begin(), &own_options);
  return groups;
}

const Option* Operation::find_option(std::string_view option) const {
  const Option* found = own_options.find(option);
  for (const OptionGroup* group : shared_options) {
    if (found == nullptr) found = group->find(option);
  }
  return found;
}

std::span<const Operation> all_operations() {
  // Never destroyed, since a caller of the library may make expressions while its program exits.
  static const auto* const operations = new std::vector<Operation>{SUMAC_OPERATIONS};
  return *operations;
}

const Operation& operation_named(std::string_view name) {
  const auto found = std::ranges::find(all_operations(), name, &Operation::name);
  if (found == all_operations().end()) throw UsageError("there is no operation '{}'", name);
  return *found;
}

}  // namespace sumac::ops
