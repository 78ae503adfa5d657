// What the public Image and Expression refer to. In this namespace, sumac::Image and its like are the inner types.
#pragma once

#include <sumac/sumac.hpp>

#include "sumac/backend/backend.hpp"
#include "sumac/graph/graph.hpp"
#include "sumac/ops/respell.hpp"

namespace sumac::v1 {

/// An image in memory, or a way to add work on other terms to a graph.
struct Term {
  using Pointer = std::shared_ptr<const Term>;
  using Build = std::function<Channels(Graph&, std::span<const Channels> operands)>;
  enum class Owner : u8 { Library, Caller, CallerWhoAllowsWrites };

  ImageInfo info;
  /// If they are strided, each has the memory of them all.
  std::vector<View> planes;
  bool strided = false;
  Device device;
  Owner owner = Owner::Library;
  /// Whether an image that it comes from is wider than 8 bits, as io::TypeRequest asks.
  bool wide_input = false;

  /// Empty for an image.
  Build build;
  /// Terms whose signatures and operands are equal do the same work. Empty for an image.
  std::string signature;
  /// Only the destructor changes them.
  mutable std::vector<Pointer> operands;

  ~Term();

  static const Term& of(const Image& image) { return *image.term_; }
  static const Term& of(const Expression& expression) { return *expression.term_; }
  static Pointer share(const Image& image) { return image.term_; }
  static Image make_image(ImageInfo info, std::vector<View> planes, bool strided, Device device, Owner owner,
                          bool wide_input);
  static Expression make_expression(const std::vector<Expression>& operands, Build build, std::string signature);
};

static_assert(static_cast<int>(Type::F64) == static_cast<int>(DType::F64));
inline DType inner(Type type) { return static_cast<DType>(type); }

/// What `value` would be as a file: named, and one pixel if it is a number.
Channels as_image(const Channels& value);
Array array_of(std::string name, DType type, const Buffer& samples);

/// Hands a warning to the caller's handler.
void warn(const std::string& message);

/// Does the work, and takes the program's flags out of what it throws.
template <class Work>
auto without_flags(const Work& work, std::span<const std::string> file_names = {}) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error("{}", ops::respell(error.what(), file_names));
  }
}

}  // namespace sumac::v1
