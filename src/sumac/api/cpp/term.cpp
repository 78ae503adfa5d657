// Images, expressions and lists as the caller holds them.
#include "sumac/api/cpp/term.hpp"

#include <algorithm>
#include <mutex>

#include "sumac/batch/console.hpp"
#include "sumac/graph/arithmetic.hpp"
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

Image Term::make_image(sumac::Image image, Device device, Owner owner, bool wide_input) {
  const auto term = std::make_shared<Term>();
  term->image = std::move(image);
  term->device = device;
  term->owner = owner;
  term->wide_input = wide_input;
  Image made;
  made.term_ = term;
  return made;
}

Expression Term::make_expression(const std::vector<Expression>& operands, Build build) {
  const auto term = std::make_shared<Term>();
  term->build = std::move(build);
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
    : Expression(Term::make_expression({}, [=](Graph& graph, auto) { return single(literal(graph, number)); })) {}

Shape Image::shape() const {
  const ImageInfo& info = term_->image.info;
  return {info.shape.width, info.shape.height, info.shape.depth, std::ssize(info.channels)};
}

Device Image::device() const { return term_->device; }

Array Image::channel(std::size_t index) const {
  const auto& [info, planes] = term_->image;
  if (index >= planes.size())
    throw Error("{} has no channel {}: it has {}, numbered from 0", info.source, index, planes.size());
  return array_of(info.channels[index], info.dtype, planes[index].slice(0, info.plane_bytes()));
}

const Array& List::operator[](const std::string& name) const {
  const auto found = std::ranges::find(columns, name, &Array::name);
  if (found == columns.end()) throw Error("the list has no column '{}'", name);
  return *found;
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
  handler(message);
}

}  // namespace sumac::v1
