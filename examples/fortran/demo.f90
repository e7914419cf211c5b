! Counts a piece of work with the events that count on this machine.
program demo
  use, intrinsic :: iso_fortran_env, only: int64
  use papigen
  implicit none
  integer, parameter :: limit = 10000000
  character(:), allocatable :: events(:)
  integer(int64), allocatable :: counts(:)
  type(papigen_set) :: set
  integer :: primes, i

  call papigen_default_events(events)
  call papigen_new_eventset(set, events)
  allocate (counts(size(events)))
  call papigen_start(set)
  primes = count_primes()
  call papigen_stop(set, counts)
  call papigen_close(set)

  print "(a, i0, a, i0)", "Fortran: sieved ", primes, " primes below ", limit
  do i = 1, size(events)
    print "(2x, a, t23, i16)", trim(events(i)), counts(i)
  end do

contains

  integer function count_primes()
    logical, allocatable :: is_composite(:)
    integer :: number
    allocate (is_composite(limit - 1), source=.false.)
    count_primes = 0
    do number = 2, limit - 1
      if (is_composite(number)) cycle
      count_primes = count_primes + 1
      is_composite(2*number::number) = .true.
    end do
  end function
end program
