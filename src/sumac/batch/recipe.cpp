#include "sumac/batch/recipe.hpp"

#include <algorithm>
#include <tuple>

#include "sumac/graph/narrowing.hpp"
#include "sumac/ops/describe.hpp"

namespace sumac::batch {
namespace {

constexpr std::size_t kRecipesKept = 32;

std::string source_mark(std::size_t input) { return fmt::format("\x1f{}\x1e", input); }

Delivery deliver(const Built& built, const Destination& destination) {
  if (const auto* lists = std::get_if<Lists>(&built.product)) return deliver_lists(*lists);
  if (const auto* numbers = std::get_if<Numbers>(&built.product)) return deliver_numbers(numbers->columns);
  if (const auto* delivery = std::get_if<Digested>(&built.product)) {
    if (delivery->kind == Kind::Image && destination.is_terminal())
      throw UsageError("a picture cannot go to a terminal; give -o a name such as look.png");
    return deliver_digested(*delivery);
  }
  Channels image = std::get<Channels>(built.product);
  const io::Format* chosen = destination.chosen_format();
  if (image.is_number()) {
    if (chosen == nullptr || chosen->writes_lists()) return deliver_numbers({image.values, image.names});
    image = as_input(image);
  }
  if (destination.is_terminal() && (chosen == nullptr || !is_text(*chosen))) return deliver_digested(summarise(image));

  if (const io::Format* format = destination.format_for(Kind::Image)) {
    const DType stored = io::stored_type(*format, image.info(), built.request);
    if (stored != image.type()) image = narrow(image, stored, Narrowing::Imposed);
  }
  return deliver_image(image);
}

auto what_matters(const ImageInfo& info) {
  return std::tie(info.shape, info.dtype, info.channels, info.geometry, info.table, info.reading, info.is_noted);
}

}  // namespace

std::string fill_in_sources(std::string message, const std::vector<ImageInfo>& headers) {
  for (std::size_t input = 0; input < headers.size(); ++input) {
    const std::string mark = source_mark(input);
    const std::string& source = headers[input].source;
    for (std::size_t at = 0; (at = message.find(mark, at)) != std::string::npos; at += source.size())
      message.replace(at, mark.size(), source);
  }
  return message;
}

Recipe::Recipe(const Job& job, const Destination& destination, std::vector<ImageInfo> headers)
    : headers_(std::move(headers)) {
  for (std::size_t input = 0; input < headers_.size(); ++input) headers_[input].source = source_mark(input);
  pipeline_ = plan_pipeline(job, headers_, destination.chosen_format(),
                            [&](const Built& built) { return deliver(built, destination); });
  if (peak_bytes() > job.max_memory) {
    throw Error("{}the work needs {} of memory, but the limit is {}; take a part with --crop, or raise --max-memory",
                headers_.empty() ? "" : source_mark(0) + ": ", bytes_text(static_cast<f64>(peak_bytes())),
                bytes_text(static_cast<f64>(job.max_memory)));
  }
}

bool Recipe::serves(const std::vector<ImageInfo>& headers) const {
  return std::ranges::equal(headers, headers_, {}, what_matters, what_matters);
}

std::size_t Recipe::peak_bytes() const {
  return std::ranges::max_element(plans(), {}, &Plan::peak_bytes)->peak_bytes();
}

bool Recipe::reads(std::size_t plane, std::size_t first_plan) const {
  return std::ranges::any_of(std::span(plans()).subspan(first_plan),
                             [&](const Plan& plan) { return plan.inputs[plane] != kNoSlot; });
}

const std::deque<Executable>& Recipe::prepare(Backend& backend) {
  const std::scoped_lock lock(mutex_);
  std::deque<Executable>& ready = executables_[&backend];
  while (ready.size() < plans().size()) ready.emplace_back(plans()[ready.size()], backend);
  return ready;
}

std::vector<Buffer> Recipe::run(std::vector<Buffer> inputs, Backend& backend, const Warn& warn) {
  std::vector<Buffer> planes;
  std::size_t started = 0;
  for (const Executable& executable : prepare(backend)) {
    planes.insert(planes.begin(), inputs.begin(), inputs.end());
    ++started;
    for (std::size_t plane = 0; plane < inputs.size(); ++plane) {
      if (!reads(plane, started)) inputs[plane] = {};
    }
    planes = executable.run(std::move(planes), warn);
  }
  return planes;
}

std::shared_ptr<Recipe> RecipeBook::find(const std::vector<ImageInfo>& headers) {
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find_if(recent_, [&](const auto& recipe) { return recipe->serves(headers); });
  if (known != recent_.end()) return *known;
  recent_.push_front(std::make_shared<Recipe>(job_, destination_, headers));
  if (recent_.size() > kRecipesKept) recent_.pop_back();
  return recent_.front();
}

}  // namespace sumac::batch
