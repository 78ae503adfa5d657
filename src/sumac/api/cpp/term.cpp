// Images, expressions and lists as the caller holds them.
#include "sumac/api/cpp/term.hpp"

#include <algorithm>
#include <mutex>

#include "sumac/batch/console.hpp"
#include "sumac/graph/arithmetic.hpp"
#include "sumac/graph/narrowing.hpp"
#include "sumac/lang/terms.hpp"

namespace sumac::v1 {
namespace {

std::mutex handler_mutex;
Warn warning_handler;

}  // namespace

// A sum of many images is a long chain, which would overflow the stack if each link freed the next.
Term::~Term() {
  while (!operands.empty()) {
    const Pointer last = std::move(operands.back());
    operands.pop_back();
    if (last.use_count() == 1) std::ranges::move(std::exchange(last->operands, {}), std::back_inserter(operands));
  }
}

Image Term::make_image(ImageInfo info, std::vector<View> planes, bool strided, Device device, Owner owner,
                       bool wide_input) {
  const auto term = std::make_shared<Term>();
  term->info = std::move(info);
  term->planes = std::move(planes);
  term->strided = strided;
  term->device = device;
  term->owner = owner;
  term->wide_input = wide_input;
  Image made;
  made.term_ = term;
  return made;
}

Expression Term::make_expression(const std::vector<Expression>& operands, Build build, std::string signature) {
  const auto term = std::make_shared<Term>();
  term->build = std::move(build);
  term->signature = std::move(signature);
  term->operands.reserve(operands.size());
  for (const Expression& operand : operands) {
    term->operands.push_back(operand.term_);
    term->wide_input |= operand.term_->wide_input;
  }
  Expression made;
  made.term_ = term;
  return made;
}

Expression::Expression(const Image& image) : term_(Term::share(image)) {}

Expression::Expression(double number)
    : Expression(Term::make_expression(
          {}, [=](Graph& graph, auto) { return single(literal(graph, number)); },
          fmt::format("{:x}", bits_as<u64>(number)))) {}

Shape Image::shape() const {
  const ImageInfo& info = term_->info;
  return {info.shape.width, info.shape.height, info.shape.depth, std::ssize(info.channels)};
}

Device Image::device() const { return term_->device; }

Array Image::channel(std::size_t index) const {
  const ImageInfo& info = term_->info;
  if (index >= info.channels.size())
    throw Error("{} has no channel {}: it has {}, numbered from 0", info.source, index, info.channels.size());
  if (term_->strided) return evaluate(calc(fmt::format("a[{}]", index), {*this})).channel();
  return array_of(info.channels[index], info.dtype, term_->planes[index].memory.slice(0, info.plane_bytes()));
}

const Array& List::operator[](const std::string& name) const {
  const auto found = std::ranges::find(columns, name, &Array::name);
  if (found == columns.end()) throw Error("the list has no column '{}'", name);
  return *found;
}

Channels as_image(const Channels& value) {
  Channels image = as_input(value);
  if (image.names.empty()) image.names = picture_channel_names(image.size());
  if (image.source.empty()) image.source = "the result";
  return image;
}

Array array_of(std::string name, DType type, const Buffer& samples) {
  return {std::move(name), static_cast<Type>(type), samples.size() / size_of(type),
          std::shared_ptr<const void>(std::make_shared<Buffer>(samples), samples.data())};
}

void on_warning(std::function<void(const std::string&)> handler) {
  const std::scoped_lock lock(handler_mutex);
  warning_handler = std::move(handler);
}

void warn(const std::string& message) {
  std::unique_lock lock(handler_mutex);
  const Warn handler = warning_handler ? warning_handler : batch::print_message;
  lock.unlock();
  handler(ops::respell(message));
}

}  // namespace sumac::v1
