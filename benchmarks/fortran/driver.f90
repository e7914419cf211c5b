! The Fortran driver, which only times. benchmarks/harness/drivers.py says what a driver does.
program driver
  use, intrinsic :: iso_c_binding
  use papigen
  implicit none
  abstract interface
    subroutine c_loop(handle, operations) bind(C)
      import
      integer(c_int64_t), value :: handle
      integer(c_int), value :: operations
    end subroutine
  end interface
  procedure(c_loop), bind(C) :: c_reads, c_regions
  character(*), parameter :: events(1) = ["perf::PAGE-FAULTS,perf::TASK-CLOCK"]
  integer, parameter :: warm_up = 1000
  character(:), allocatable :: cases
  character(20) :: argument
  type(papigen_set) :: set
  type(papigen_recorder) :: recorder
  integer :: operations, length, comma

  call get_command_argument(2, argument)
  read (argument, *) operations
  call get_command_argument(3, length=length)
  allocate (character(length + 1) :: cases)
  call get_command_argument(3, cases(:length))
  cases(length + 1:) = ","
  do while (len(cases) > 0)
    comma = index(cases, ",")
    call sample(cases(:comma - 1))
    cases = cases(comma + 1:)
  end do

contains

  subroutine sample(name)
    character(*), intent(in) :: name
    integer(c_int64_t) :: before, after, rate
    if (index(name, "read") > 0) then
      call papigen_new_eventset(set, events)
      call papigen_start(set)
    else
      call papigen_recorder_new(recorder, events)
    end if
    call run(name, warm_up)
    call system_clock(before, rate)
    call run(name, operations)
    call system_clock(after)
    print "(i0)", (after - before)*(1000000000/rate)
    if (index(name, "read") > 0) then
      call papigen_close(set)
    else
      call papigen_recorder_close(recorder)
    end if
  end subroutine

  subroutine run(name, times)
    character(*), intent(in) :: name
    integer, intent(in) :: times
    integer(c_int64_t) :: values(2)
    integer :: i
    select case (name)
    case ("read")
      do i = 1, times
        call papigen_read(set, values)
      end do
    case ("region")
      do i = 1, times
        call papigen_recorder_begin(recorder, "empty")
        call papigen_recorder_end(recorder, "empty")
      end do
    case ("c_read")
      call c_reads(transfer(set, 0_c_int64_t), times)
    case ("c_region")
      call c_regions(transfer(recorder, 0_c_int64_t), times)
    case default
      error stop "there is no such case"
    end select
  end subroutine
end program
