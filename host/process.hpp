// State that must outlive static destructors, and survive a fork.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

namespace isobit::host {

struct Scratch {
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::unique_ptr<Line[]> lines;
  uint64_t bytes = 0;
};

struct ThreadState {
  std::string last_error;
  Scratch scratch;
  uint64_t tasks = 0;
  uint64_t tasks_on_workers = 0;
};

// Unlike a thread_local object, it is still there while static destructors run.
ThreadState& this_thread();

// Guards the handle table and the like. It is held across a fork, so hold it briefly, and never
// while calling a plugin.
std::mutex& state_mutex();

// Held while plugins load. A driver may fork meanwhile, so a child gets a fresh one instead.
std::recursive_mutex& loading_mutex();

// Differs between a process and its forked children.
uint64_t fork_generation();

// A thread that takes none of the application's signals.
std::thread start_thread(const char* name, std::function<void()> body);

}  // namespace isobit::host
