! Rank r touches 1,000 * (r + 1) pages, and every rank writes to the same path.
program ranks
  use mpi
  use papigen
  use support
  implicit none
  type(papigen_recorder) :: recorder
  integer :: rank, round, status

  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call papigen_recorder_new(recorder, [faults])
  do round = 1, 2 ! The first takes the faults of the code itself.
    call papigen_recorder_reset(recorder)
    call papigen_recorder_begin(recorder, "work")
    call touch(1000*(rank + 1))
    call papigen_recorder_end(recorder, "work")
  end do
  call papigen_recorder_write(recorder, "run.json")
  call mpi_finalize(status)
end program
