// How work has ended. Making and copying it never throws, so that no error gets lost on its way.
#pragma once

#include <fmt/format.h>

#include <isobit/cpp/error.hpp>
#include <memory>
#include <string>

namespace isobit::host {

class Failure {
 public:
  // What `body` throws, if anything.
  template <class Body>
  static Failure of(Body body) noexcept {
    Failure failure;
    to_status([&](isobit_status status, const char* text) { return failure.set(status, text); },
              body);
    return failure;
  }

  explicit operator bool() const { return status_ != ISOBIT_OK; }
  [[nodiscard]] isobit_status status() const { return status_; }
  [[nodiscard]] const char* message() const {
    return message_ ? message_->c_str() : *this ? "out of host memory" : "";
  }

  void raise() const {
    if (*this) throw Error(status_, message());
  }

  // The same, with more at the end of its message.
  template <class... Values>
  [[nodiscard]] Failure with(fmt::format_string<Values...> text,
                             Values&&... values) const noexcept {
    const Failure longer = of([&] {
      throw Error(status_, message() + fmt::format(text, std::forward<Values>(values)...));
    });
    return longer.status_ == status_ ? longer : *this;
  }

 private:
  isobit_status set(isobit_status status, const char* text) noexcept {
    status_ = status;
    try {
      message_ = std::make_shared<const std::string>(text);
    } catch (const std::bad_alloc&) {
      message_ = nullptr;
    }
    return status;
  }

  isobit_status status_ = ISOBIT_OK;
  std::shared_ptr<const std::string> message_;
};

}  // namespace isobit::host
