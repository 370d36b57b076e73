#include "host/mpi/team.hpp"

#include <cstdio>

namespace isobit::mpi {

Team::Team(MPI_Comm comm) : comm_(comm) {
  int has_started = 0;
  int has_ended = 0;
  check_mpi(MPI_Initialized(&has_started));
  check_mpi(MPI_Finalized(&has_ended));
  if (has_started == 0) invalid("MPI has not been initialised; call MPI_Init first");
  if (has_ended != 0) invalid("MPI has been finalised");
  if (comm == MPI_COMM_NULL) invalid("comm is MPI_COMM_NULL");
  int joins_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(comm, &joins_two_groups));
  if (joins_two_groups != 0) invalid("comm is an intercommunicator; merge its groups first");
  check_mpi(MPI_Comm_rank(comm, &rank_));
  check_mpi(MPI_Comm_size(comm, &size_));
  attempt([&] { sent_ = received_ = {std::vector<int>(size_), std::vector<int>(size_)}; });
}

void Team::check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw Error(ISOBIT_INTERNAL, std::string("MPI failed: ") + text.data());
}

isobit_status Team::note_failure(isobit_status status, const char* message) noexcept {
  std::snprintf(failure_.message.data(), failure_.message.size(), "rank %d: %s", rank_, message);
  return failure_.status = status;
}

bool Team::agree(bool flag) {
  std::array least{failure_.status == ISOBIT_OK ? size_ : rank_, flag ? 0 : 1};
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, least.data(), 2, MPI_INT, MPI_MIN, comm_));
  if (least[0] == size_) return least[1] == 0;
  check_mpi(MPI_Bcast(&failure_, sizeof failure_, MPI_BYTE, least[0], comm_));
  throw Error(failure_.status, failure_.message.data());
}

void Team::agree_on(const std::string& description) {
  Text first{};
  description.copy(first.data(), first.size() - 1);
  check_mpi(MPI_Bcast(first.data(), sizeof first, MPI_BYTE, 0, comm_));
  // If rank 0 has failed, its own failure is the one that is reported.
  attempt([&] {
    if (description != first.data())
      invalid("it asks for " + description + ", but rank 0 for " + first.data());
  });
  agree();
}

void Team::add_up(void* integers, int64_t count, int64_t bytes) {
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, integers, static_cast<int>(count),
                          bytes == 8 ? MPI_UINT64_T : MPI_UINT32_T, MPI_SUM, comm_));
}

}  // namespace isobit::mpi
