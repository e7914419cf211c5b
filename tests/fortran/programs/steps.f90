! Takes the steps of one scenario from its input, and prints a line with the outcome of each.
! A step is a line with the thread, call, set and number of arguments, then a line for each argument.
module steps
  use papigen
  use support
  implicit none
  type(papigen_set) :: sets(iachar("a"):iachar("z"))
  character(1100), allocatable :: words(:)
  character(20) :: verb
  character :: set_name
  ! Semaphores, each with room to spare for a sem_t.
  integer(c_int64_t), target :: asked(16, 2), done(16)

  interface
    integer(c_int) function pthread_create(thread, attributes, start, argument) bind(C)
      import
      integer(c_intptr_t) :: thread
      type(c_ptr), value :: attributes, argument
      type(c_funptr), value :: start
    end function
    integer(c_int) function pthread_join(thread, result) bind(C)
      import
      integer(c_intptr_t), value :: thread
      type(c_ptr), value :: result
    end function
    integer(c_int) function sem_init(semaphore, is_shared, value) bind(C)
      import
      type(c_ptr), value :: semaphore
      integer(c_int), value :: is_shared, value
    end function
    integer(c_int) function sem_post(semaphore) bind(C)
      import
      type(c_ptr), value :: semaphore
    end function
    integer(c_int) function sem_wait(semaphore) bind(C)
      import
      type(c_ptr), value :: semaphore
    end function
    integer(c_int) function gettid() bind(C)
      import
    end function
  end interface
  integer(c_int) :: leaver

contains

  subroutine must(status)
    integer(c_int), intent(in) :: status
    if (status /= 0) error stop "a call of the C library failed"
  end subroutine

  recursive type(c_ptr) function serve(semaphore) bind(C)
    type(c_ptr), value :: semaphore
    serve = c_null_ptr
    do
      call must(sem_wait(semaphore))
      if (verb == "exit") exit
      call perform(sets(iachar(set_name)))
      call must(sem_post(c_loc(done)))
    end do
    leaver = gettid()
  end function

  subroutine perform(set)
    type(papigen_set), intent(inout) :: set
    integer(c_int64_t) :: values(8)
    character(:), allocatable :: names(:)
    character(1300) :: message
    integer :: stat, count, number, i
    stat = 0
    values = 0
    call papigen_num_events(set, count, stat=number)
    if (verb == "touch" .or. verb == "accum") read (words(1), *) number
    select case (verb)
    case ("new"); call papigen_new_eventset(set, words, stat, message)
    case ("add"); call papigen_add_events(set, words, stat, message)
    case ("remove"); call papigen_remove_events(set, words, stat, message)
    case ("start"); call papigen_start(set, stat, message)
    case ("reset"); call papigen_reset(set, stat, message)
    case ("cleanup"); call papigen_cleanup_eventset(set, stat, message)
    case ("close"); call papigen_close(set, stat, message)
    case ("read"); call papigen_read(set, values(:count), stat, message)
    case ("stop"); call papigen_stop(set, values(:count), stat, message)
    case ("read_short"); call papigen_read(set, values(:count - 1), stat, message)
    case ("stop_short"); call papigen_stop(set, values(:count - 1), stat, message)
    case ("names"); call papigen_event_names(set, names, stat, message)
    case ("touch"); call touch(number)
    case ("accum")
      values = number
      call papigen_accum(set, values(:count), stat, message)
    case default; error stop "there is no such call"
    end select
    if (stat /= 0) then
      do i = 1, len(message)
        if (message(i:i) == new_line("")) message(i:i) = " "
      end do
      print "(a, i0, 1x, a)", "error ", stat, trim(message)
    else if (verb == "names") then
      print "(*(a, 1x))", "names", names
    else if (any(verb == ["read ", "stop ", "accum"])) then
      print "(a, *(1x, i0))", "counts", values(:count)
    else
      print "(a)", "ok"
    end if
  end subroutine
end module

program scenario
  use steps
  implicit none
  integer(c_intptr_t) :: threads(2) = 0
  character :: thread_name
  character(40) :: task
  integer :: thread, count, status, i
  logical :: is_there

  call must(sem_init(c_loc(done), 0, 0))
  do
    read (*, *, iostat=status) thread_name, verb, set_name, count
    if (status /= 0) exit
    if (allocated(words)) deallocate (words)
    allocate (words(count))
    do i = 1, count
      read (*, "(a)") words(i)
    end do
    thread = index("AB", thread_name)
    if (threads(thread) == 0) then
      call must(sem_init(c_loc(asked(1, thread)), 0, 0))
      call must(pthread_create(threads(thread), c_null_ptr, c_funloc(serve), c_loc(asked(1, thread))))
    end if
    call must(sem_post(c_loc(asked(1, thread))))
    if (verb == "exit") then
      call must(pthread_join(threads(thread), c_null_ptr))
      threads(thread) = 0
      write (task, "(a, i0, a)") "/proc/self/task/", leaver, "/stat"
      is_there = .true.
      do while (is_there)
        inquire (file=task, exist=is_there)
      end do
      print "(a)", "ok"
    else
      call must(sem_wait(c_loc(done)))
    end if
  end do
end program
