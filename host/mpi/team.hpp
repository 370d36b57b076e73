// The ranks of a communicator, which fail together or not at all.
//
// Whatever can fail on one rank alone runs inside `attempt`. A rank that has failed skips its later
// attempts, but takes part in every exchange until the next `agree`. So the buffers of an exchange
// must have been allocated before an `agree`, and nothing else may throw in between.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <isobit/cpp/error.hpp>
#include <span>
#include <string>
#include <vector>

namespace isobit::mpi {

struct Range {
  int64_t first;
  int64_t count;

  [[nodiscard]] int64_t end() const { return first + count; }
};

class Team {
 public:
  // Throws on this rank alone, as there is then no way to reach the others.
  explicit Team(MPI_Comm comm);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  // A rank's even share of `count` things.
  [[nodiscard]] Range share(int64_t count, int rank) const {
    const int64_t first = count * rank / size_;
    return {first, count * (rank + 1) / size_ - first};
  }

  template <class Work>
  void attempt(Work work) noexcept {
    if (failure_.status != ISOBIT_OK) return;
    to_status([this](isobit_status status, const char* text) { return note_failure(status, text); },
              work);
  }

  // All that follows is collective. Sizes are in bytes, and no exchange reaches 2 GiB.

  // Throws the failure of the lowest rank that has one. Returns whether any rank raised `flag`.
  bool agree(bool flag = false);
  // The first of a call: also fails unless all ranks describe it alike.
  void agree_on(const std::string& description);

  // Into a list with a place for each rank.
  template <class T>
  void gather(const T& own, std::vector<T>& all) {
    check_mpi(MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, comm_));
  }

  // Each rank has written the range part_of(rank) of `bytes`, and gets all the others.
  template <class PartOf>
  void complete(void* bytes, PartOf part_of) {
    fill(received_, part_of);
    check_mpi(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, bytes, received_.counts.data(),
                             received_.starts.data(), MPI_BYTE, comm_));
  }

  // Sends each rank the range to(rank) of `source`, and gets from(rank) of `target` from it.
  template <class To, class From>
  void exchange(const void* source, To to, void* target, From from) {
    fill(sent_, to);
    fill(received_, from);
    check_mpi(MPI_Alltoallv(source, sent_.counts.data(), sent_.starts.data(), MPI_BYTE, target,
                            received_.counts.data(), received_.starts.data(), MPI_BYTE, comm_));
  }

  // Adds up integers of 4 or 8 bytes in place. They wrap, so their order does not matter.
  void add_up(void* integers, int64_t count, int64_t bytes);

 private:
  using Text = std::array<char, 1024>;
  struct Failure {
    isobit_status status = ISOBIT_OK;
    Text message{};
  };
  struct Parts {
    std::vector<int> starts;
    std::vector<int> counts;
  };

  static void check_mpi(int code);
  isobit_status note_failure(isobit_status status, const char* message) noexcept;

  template <class PartOf>
  void fill(Parts& parts, PartOf part_of) const {
    for (int rank = 0; rank < size_; ++rank) {
      const Range part = part_of(rank);
      parts.starts[rank] = static_cast<int>(part.first);
      parts.counts[rank] = static_cast<int>(part.count);
    }
  }

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
  Failure failure_;
  Parts sent_;
  Parts received_;
};

inline Range in_bytes(Range elements, int64_t bytes) {
  return {elements.first * bytes, elements.count * bytes};
}

[[noreturn]] inline void invalid(const std::string& message) {
  throw Error(ISOBIT_INVALID_ARGUMENT, message);
}

}  // namespace isobit::mpi
