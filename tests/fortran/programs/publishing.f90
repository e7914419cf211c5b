! Four threads add to a count and a level, which raw libpapi and then a set read.
program publishing
  use papigen
  use support
  implicit none
  interface
    integer(c_int) function other_tool_has_sde() bind(C)
      import
    end function
    integer(c_int) function other_tool_start(event) bind(C)
      import
      character(kind=c_char) :: event(*)
    end function
    integer(c_long_long) function other_tool_stop() bind(C)
      import
    end function
  end interface
  character(*), parameter :: count_event = "sde:::solver::iterations"
  type(papigen_counter) :: iterations, queue
  type(papigen_set) :: set
  integer(c_int64_t) :: by_tool, by_set(2)
  character(1280) :: message
  integer :: stat

  call papigen_publish(iterations, "solver   ", "iterations")
  call papigen_publish_level(queue, "solver", "queue")
  call papigen_counter_set(queue, 500000_c_int64_t)
  if (other_tool_has_sde() == 0) then
    print "(a)", "no sde"
    stop
  end if

  if (other_tool_start(count_event//c_null_char) /= 0) error stop "the other tool cannot start"
  call add_on_four_threads()
  by_tool = other_tool_stop()

  call papigen_new_eventset(set, [character(30) :: count_event, "sde:::solver::queue"])
  call papigen_start(set)
  call add_on_four_threads()
  call papigen_stop(set, by_set)
  call papigen_counter_add(iterations, -1_c_int64_t, stat, message)
  print "(3(i0, 1x), 2(l1, 1x))", by_tool, by_set, stat == PAPI_EINVAL, index(message, "fall") > 0

contains

  subroutine add_on_four_threads()
    integer :: i
    !$omp parallel do num_threads(4)
    do i = 1, 400000
      call papigen_counter_add(iterations, 3_c_int64_t)
      call papigen_counter_add(queue, -1_c_int64_t)
    end do
  end subroutine
end program
