#include "sumac/ops/expression_cache.hpp"

#include <mutex>
#include <unordered_map>

namespace sumac::ops {
namespace {

/// It starts afresh when it is full: a text that is still in use then costs one more parse.
class Cache {
 public:
  std::optional<Expression> find(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    const auto found = expressions_.find(text);
    return found == expressions_.end() ? std::nullopt : std::optional(found->second);
  }

  void add(const std::string& text, const Expression& expression) {
    const std::scoped_lock lock(mutex_);
    if (expressions_.size() >= kMostTexts || letters_ + text.size() > kMostLetters) {
      expressions_.clear();
      letters_ = 0;
    }
    if (expressions_.emplace(text, expression).second) letters_ += text.size();
  }

 private:
  static constexpr std::size_t kMostTexts = 1024;
  static constexpr std::size_t kMostLetters = std::size_t{128} << 10U;

  std::mutex mutex_;
  std::unordered_map<std::string, Expression> expressions_;
  std::size_t letters_ = 0;
};

}  // namespace

Expression parsed_expression(const std::string& text) {
  static auto* const cache = new Cache;  // Never destroyed: other threads may outlive main().
  if (std::optional<Expression> known = cache->find(text)) return *std::move(known);
  Expression expression(text);
  cache->add(text, expression);
  return expression;
}

}  // namespace sumac::ops
