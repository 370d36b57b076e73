// A device's memory, and the application's buffers.
#pragma once

#include <isobit/native.h>

#include "host/device.hpp"
#include "host/sparse/marks.hpp"

namespace isobit::host {

class Graph;

// What Memory can be made from instead of the pool.
struct Foreign {
  void* handle;
};
struct Placeholder {
  std::weak_ptr<Graph> graph;
};

// It must not outlive its device.
class Memory {
 public:
  Memory(const Device& device, uint64_t bytes);
  Memory(const Device& device, uint64_t bytes, Foreign foreign);
  Memory(const Device& device, uint64_t bytes, Placeholder placeholder);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  [[nodiscard]] uint64_t bytes() const { return bytes_; }
  [[nodiscard]] bool is_placeholder() const { return source_ == Source::placeholder; }
  // A placeholder's, unless that is gone.
  [[nodiscard]] std::shared_ptr<Graph> graph() const { return graph_.lock(); }
  // Throws for a placeholder.
  [[nodiscard]] isobit_binding binding(uint64_t offset) const {
    if (is_placeholder()) refuse_placeholder();
    return {block_.raw, start_ + offset};
  }
  [[nodiscard]] void* native_handle() const;

  void check_range(uint64_t offset, uint64_t bytes) const;
  void write(uint64_t offset, const void* source, uint64_t bytes) const;
  void read(uint64_t offset, void* target, uint64_t bytes) const;

  // Runs release(context) once the memory is no longer used.
  void at_end(isobit_releaser release, void* context) noexcept {
    release_ = release;
    release_context_ = context;
  }

 private:
  enum class Source : uint8_t { pool, foreign, placeholder };

  [[noreturn]] static void refuse_placeholder();

  const Device& device_;
  uint64_t bytes_;
  Source source_ = Source::pool;
  Block block_;
  uint64_t start_ = 0;  // Within the block.
  void* foreign_handle_ = nullptr;
  isobit_releaser release_ = nullptr;
  void* release_context_ = nullptr;
  std::weak_ptr<Graph> graph_;
};

// The application's memory, which keeps its device alive.
class Buffer {
 public:
  static constexpr HandleKind handle_kind = HandleKind::buffer;

  // Two buffers can share bytes only in one space: a native object, or the addresses, which are
  // NULL.
  struct Origin {
    const void* space;
    uint64_t start;
  };

  template <class... Source>
  Buffer(std::shared_ptr<Device> owner, uint64_t bytes, Source... source)
      : device(std::move(owner)), memory(*device, bytes, std::move(source)...) {}
  static std::shared_ptr<Buffer> wrap(const std::shared_ptr<Device>& device, void* handle,
                                      uint64_t bytes);

  [[nodiscard]] const Device* handle_owner() const { return device.get(); }

  // Returns its native handle. From then on other buffers may alias it, and it may change unseen.
  void* share();
  [[nodiscard]] bool is_shared() const { return is_shared_.load(std::memory_order_acquire); }
  [[nodiscard]] Origin origin() const { return is_shared() ? origin_ : Origin{this, 0}; }

  void check_writable() const {
    if (is_read_only) invalid("its memory was lent for reading only");
  }
  // For bytes that are about to change.
  void note_write(uint64_t begin, uint64_t end) {
    check_writable();
    marks.drop(begin, end);
  }

  std::shared_ptr<Device> device;
  Memory memory;
  PatternMarks marks;
  bool is_read_only = false;
  std::atomic<uint32_t> pending_writes = 0;  // Of work in queues.
  // Set while a graph that writes it is being recorded. The state mutex guards the pointer.
  std::atomic<bool> has_recorded_write = false;
  std::weak_ptr<Graph> recorded_writer;

 private:
  Origin origin_{};
  std::atomic<bool> is_shared_ = false;
};

// How many bytes after a's start b's lies. Nothing if they cannot share a byte.
inline std::optional<int64_t> distance(const Buffer& a, const Buffer& b) {
  if (&a == &b) return 0;
  const Buffer::Origin from = a.origin();
  const Buffer::Origin to = b.origin();
  if (from.space != to.space) return std::nullopt;
  return static_cast<int64_t>(to.start - from.start);
}

// Whether a range of a and one of b share a byte.
bool overlap(const Buffer& a, uint64_t a_offset, uint64_t a_bytes, const Buffer& b,
             uint64_t b_offset, uint64_t b_bytes);

}  // namespace isobit::host
