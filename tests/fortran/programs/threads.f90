! Each of four threads counts 1,000 pages with a set, a measure and a region.
program threads
  use omp_lib
  use papigen
  use support
  implicit none
  type(papigen_recorder) :: recorder
  integer(c_int64_t) :: by_set(0:3), by_measure(0:3)
  integer :: round

  call papigen_recorder_new(recorder, [faults])
  do round = 1, 2 ! The first takes the faults of the code and the stacks themselves.
    call papigen_recorder_reset(recorder)
    !$omp parallel num_threads(4)
    call count_thread(omp_get_thread_num())
    !$omp end parallel
  end do
  print "(*(i0, 1x))", by_set, by_measure
  call papigen_recorder_write(recorder, "run.json")

contains

  recursive subroutine count_thread(thread)
    integer, intent(in) :: thread
    type(papigen_set) :: set
    integer(c_int64_t), allocatable :: values(:)
    call papigen_measure(touch_1000, [faults], values)
    by_measure(thread) = values(1)

    call papigen_new_eventset(set, [faults])
    call papigen_start(set)
    call touch_1000()
    call papigen_stop(set, values)
    call papigen_close(set)
    by_set(thread) = values(1)

    ! Names of different lengths would show a length that the threads share.
    call papigen_recorder_begin(recorder, repeat("x", thread + 1))
    call touch_1000()
    call papigen_recorder_end(recorder, repeat("x", thread + 1))
  end subroutine
end program
