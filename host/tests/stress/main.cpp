#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "host/tests/plugins/simulation.hpp"
#include "host/tests/stress/stress.hpp"

namespace {

std::atomic<int64_t> made = 0;
std::atomic<int64_t> alive = 0;
std::atomic<int64_t> failing = -1;

void* allocate(size_t bytes) {
  if (made++ == failing) throw std::bad_alloc();
  void* const memory = std::malloc(std::max<size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  ++alive;
  return memory;
}

void release(void* memory) {
  if (memory != nullptr) --alive;
  std::free(memory);
}

}  // namespace

void* operator new(size_t bytes) { return allocate(bytes); }
void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  ++alive;
  return std::malloc(bytes);
}
void operator delete(void* memory) noexcept { release(memory); }
void operator delete(void* memory, size_t) noexcept { release(memory); }

namespace isobit::stress {

void require(bool holds, std::string_view detail, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d does not hold: %.*s\n", line, static_cast<int>(detail.size()),
               detail.data());
  _exit(1);
}

int64_t allocations_made() { return made; }
int64_t allocations_alive() { return alive; }

bool fail_allocation(int64_t after) {
  const int64_t earlier = failing.exchange(after < 0 ? -1 : made + after);
  return earlier >= 0 && earlier < made;
}

}  // namespace isobit::stress

int main(int count, char** words) try {
  using namespace isobit::stress;
  const std::map<std::string, void (*)(const Names&)> tests{{"calls", fail_each_call},
                                                            {"allocations", fail_each_allocation},
                                                            {"threads", mix_threads},
                                                            {"launch", launch_without_allocating},
                                                            {"exit", leave_work_at_exit}};
  require(count > 2 && tests.contains(words[1]), "usage: stress TEST DEVICE...");
  for (const char* name : {"simulated", "simulated_plain"}) isobit::simulated::load(name);
  tests.at(words[1])({words + 2, words + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
