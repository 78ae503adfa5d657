// One use of an operation: a front end sets its options, and the operation reads them.
#pragma once

#include "sumac/ops/operation.hpp"

namespace sumac::ops {

/// Options go by their full names, such as "--radius". Whatever is wrong throws UsageError.
class OptionValues {
 public:
  /// The operation must outlive this object.
  explicit OptionValues(const Operation& operation) : operation_(&operation) {}

  /// A flag that is false stays unset.
  void set(Setting setting);
  void set(std::string_view option, OptionValue value, std::string label = {});
  template <class T>
  void set(std::string_view option, const std::optional<T>& value) {
    if (value) set(option, *value);
  }

  const Operation& operation() const { return *operation_; }
  /// Text that differs whenever the operation or a bit of a value does.
  std::string signature() const;

  /// Whether it was set. A default does not count.
  bool has(std::string_view option) const { return find(option) != nullptr; }
  /// Each use of an option, in order.
  std::vector<const Setting*> all(std::string_view option) const;
  void forbid_together(std::string_view first, std::string_view second) const;

  // These give the last value, or else the default, or else nothing.
  std::optional<OptionValue> value(std::string_view option) const;
  std::optional<i64> integer(std::string_view option) const;
  std::optional<f64> number(std::string_view option) const;
  std::vector<f64> numbers(std::string_view option) const;
  std::optional<std::string> text(std::string_view option) const;
  /// The value's place among the option's choices.
  std::optional<std::size_t> choice(std::string_view option) const;

 private:
  const Setting* find(std::string_view option) const;

  const Operation* operation_;
  std::vector<Setting> settings_;
};

}  // namespace sumac::ops
