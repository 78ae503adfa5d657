// A fill whose plan and planes are kept, so that doing it again on other memory only moves their addresses.
#pragma once

#include "sumac/api/cpp/call.hpp"
#include "work.hpp"

namespace sumac::python {

class Replay {
 public:
  /// Nothing unless one plan does the whole fill, where the arrays are.
  static std::optional<Replay> of(const Job& job, std::span<const Array> inputs, const Array& output,
                                  const Setting& setting);

  /// The arrays are given by their addresses, the output last. They must be aligned as the first ones were, and the
  /// output must lie apart from the inputs.
  bool suits(std::span<const std::uintptr_t> addresses) const;
  void fill(std::span<const std::uintptr_t> addresses, const Setting& setting) const;

 private:
  /// An array as it first lay.
  struct Place {
    std::uintptr_t address;
    Buffer memory;
    std::vector<View> planes;
  };

  std::shared_ptr<const v1::PreparedCall> prepared_;
  std::vector<Place> places_;
};

}  // namespace sumac::python
