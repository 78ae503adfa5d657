// What the public Image and Expression refer to. In this namespace, sumac::Image and its like are the inner types.
#pragma once

#include <sumac/sumac.hpp>

#include "sumac/graph/graph.hpp"

namespace sumac::v1 {

/// An image in memory, or a way to add work on other terms to a graph.
struct Term {
  using Pointer = std::shared_ptr<const Term>;
  using Build = std::function<Channels(Graph&, std::span<const Channels> operands)>;
  enum class Owner : u8 { Library, Caller, CallerWhoAllowsWrites };

  sumac::Image image;
  Device device;
  Owner owner = Owner::Library;
  /// Whether an image that it comes from is wider than 8 bits, as io::TypeRequest asks.
  bool wide_input = false;

  /// Empty for an image.
  Build build;
  /// Only the destructor changes them.
  mutable std::vector<Pointer> operands;

  ~Term();

  static const Term& of(const Image& image) { return *image.term_; }
  static const Term& of(const Expression& expression) { return *expression.term_; }
  static Pointer share(const Image& image) { return image.term_; }
  static Image make_image(sumac::Image image, Device device, Owner owner, bool wide_input);
  static Expression make_expression(const std::vector<Expression>& operands, Build build);
};

static_assert(static_cast<int>(Type::F64) == static_cast<int>(DType::F64));
inline DType inner(Type type) { return static_cast<DType>(type); }

Array array_of(std::string name, DType type, const Buffer& samples);

/// Hands a warning to the caller's handler.
void warn(const std::string& message);

}  // namespace sumac::v1
