#include "host/process.hpp"

#include <pthread.h>

#include <atomic>
#include <csignal>

namespace isobit::host {
namespace {

constinit std::mutex state;
constinit std::recursive_mutex loading;
constinit std::atomic<uint64_t> generation = 0;
constinit thread_local ThreadState* thread_state = nullptr;

[[gnu::constructor]] void watch_forks() {
  pthread_atfork([] { state.lock(); }, [] { state.unlock(); },
                 [] {
                   ++generation;
                   std::construct_at(&loading);
                   state.unlock();
                 });
}

pthread_key_t make_cleanup_key() {
  pthread_key_t key{};
  pthread_key_create(&key, [](void* ended) {
    delete static_cast<ThreadState*>(ended);
    thread_state = nullptr;
  });
  return key;
}

}  // namespace

ThreadState& this_thread() {
  if (thread_state == nullptr) {
    static const pthread_key_t cleanup = make_cleanup_key();
    thread_state = new ThreadState;
    pthread_setspecific(cleanup, thread_state);
  }
  return *thread_state;
}

std::mutex& state_mutex() { return state; }
std::recursive_mutex& loading_mutex() { return loading; }
uint64_t fork_generation() { return generation.load(std::memory_order_relaxed); }

std::thread start_thread(const char* name, std::function<void()> body) {
  struct Mask {
    Mask() {
      sigset_t blocked;
      sigfillset(&blocked);
      for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
      pthread_sigmask(SIG_SETMASK, &blocked, &before);
    }
    ~Mask() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  };
  const Mask mask;
  return std::thread([name, run = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    run();
  });
}

}  // namespace isobit::host
