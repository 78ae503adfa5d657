#include "sumac/ops/option_values.hpp"

#include <algorithm>
#include <charconv>

namespace sumac::ops {
namespace {

template <class T>
std::optional<T> as(std::optional<OptionValue> value) {
  return value ? std::optional(std::get<T>(*std::move(value))) : std::nullopt;
}

/// Writes values so that no two give the same text: numbers as their bits, and the rest after their lengths.
struct Signer {
  std::string& text;

  void operator()(u64 bits) const {
    std::array<char, 2 * sizeof bits> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), bits, 16).ptr) += ' ';
  }
  void operator()(bool) const {}
  void operator()(i64 integer) const { (*this)(static_cast<u64>(integer)); }
  void operator()(f64 number) const { (*this)(bits_as<u64>(number)); }
  void operator()(const std::vector<f64>& numbers) const {
    (*this)(numbers.size());
    for (const f64 number : numbers) (*this)(number);
  }
  void operator()(const std::string& words) const {
    (*this)(words.size());
    text += words;
  }
  void operator()(const InputName& input) const {
    text += '$';
    (*this)(input.name);
  }
};

}  // namespace

void OptionValues::set(Setting setting) {
  check_setting(setting);
  if (const auto* flag = std::get_if<bool>(&setting.value); flag == nullptr || *flag)
    settings_.push_back(std::move(setting));
}

void OptionValues::set(std::string_view option, OptionValue value, std::string label) {
  const Option* described = operation_->find_option(option);
  if (described == nullptr) throw UsageError("{} has no option {}", operation_->name, option);
  set({described, std::move(value), std::move(label)});
}

std::string OptionValues::signature() const {
  constexpr std::size_t kUsualLength = 120;
  std::string signature;
  signature.reserve(kUsualLength);
  signature += operation_->name;
  for (const Setting& setting : settings_) {
    signature.append(" ").append(setting.option->name) += ' ';
    if (setting.option->label != Option::Label::Never) Signer{signature}(setting.label);
    std::visit(Signer{signature}, setting.value);
  }
  return signature;
}

const Setting* OptionValues::find(std::string_view option) const {
  const auto found = std::find_if(settings_.rbegin(), settings_.rend(),
                                  [&](const Setting& setting) { return setting.option->name == option; });
  return found == settings_.rend() ? nullptr : &*found;
}

std::vector<const Setting*> OptionValues::all(std::string_view option) const {
  std::vector<const Setting*> uses;
  for (const Setting& setting : settings_) {
    if (setting.option->name == option) uses.push_back(&setting);
  }
  return uses;
}

void OptionValues::forbid_together(std::string_view first, std::string_view second) const {
  if (has(first) && has(second)) throw UsageError("{} and {} do not go together; leave one out", first, second);
}

std::optional<OptionValue> OptionValues::value(std::string_view option) const {
  if (const Setting* setting = find(option)) return setting->value;
  const Option* described = operation_->find_option(option);
  if (described == nullptr || described->default_value.empty()) return std::nullopt;
  return parse_setting(*described, std::string(described->default_value)).value;
}

std::optional<i64> OptionValues::integer(std::string_view option) const { return as<i64>(value(option)); }
std::optional<f64> OptionValues::number(std::string_view option) const { return as<f64>(value(option)); }
std::optional<std::string> OptionValues::text(std::string_view option) const { return as<std::string>(value(option)); }

std::vector<f64> OptionValues::numbers(std::string_view option) const {
  return as<std::vector<f64>>(value(option)).value_or(std::vector<f64>());
}

std::optional<std::size_t> OptionValues::choice(std::string_view option) const {
  const std::optional<std::string> word = text(option);
  return word ? operation_->find_option(option)->place_of(*word) : std::nullopt;
}

}  // namespace sumac::ops
