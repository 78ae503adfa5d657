#include "sumac/core/interruption.hpp"

#include <utility>

namespace sumac {
namespace {

thread_local const std::function<void()>* question = nullptr;

}  // namespace

Interruptible::Interruptible(const std::function<void()>* ask) : before_(std::exchange(question, ask)) {}

Interruptible::~Interruptible() { question = before_; }

bool Interruptible::is_in_force() { return question != nullptr; }

void Interruptible::ask() {
  const std::function<void()>* const asked = question;
  if (asked == nullptr) return;
  const Interruptible not_again(nullptr);
  (*asked)();
}

}  // namespace sumac
