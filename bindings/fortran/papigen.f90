!> Performance counters through PAPI. Compile this file beside its .inc files, and link -lpapigen.
!>
!> Threads may call every procedure. So each is recursive, which keeps its variables off static
!> storage, and none is a function that gives a text of deferred length, whose length gfortran shares.
module papigen
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: papigen_code, papigen_measure, papigen_measure_process, papigen_recorder_write
  public :: papigen_strings, papigen_work

  include "papigen_constants.inc"

  !> C's papigen_error, of which only the message is read.
  type, bind(C) :: error_record
    integer(c_int) :: words(error_words)
  end type

  !> One text of a record's list. gfortran copies a component that is an array of strings wrongly.
  type, public :: papigen_text
    character(:), allocatable :: text
  end type

  include "papigen_types.inc"

  !> A status that the library never gives.
  integer(c_int), parameter :: holds_nul = 1

  abstract interface
    !> What a measure counts.
    subroutine papigen_work()
    end subroutine

    integer(c_int) function core_measuring(work, argument, events, count, values, coverage, error) &
        bind(C)
      import
      type(c_funptr), value :: work
      type(c_ptr), value :: argument, coverage
      type(c_ptr) :: events(*)
      integer(c_size_t), value :: count
      integer(c_int64_t) :: values(*)
      type(error_record) :: error
    end function
  end interface

  procedure(core_measuring), bind(C, name="papigen_measure") :: core_measure
  procedure(core_measuring), bind(C, name="papigen_measure_process") :: core_measure_process

  type :: job
    procedure(papigen_work), pointer, nopass :: work
  end type

  interface
    subroutine core_free(result) bind(C, name="papigen_free")
      import
      type(c_ptr), value :: result
    end subroutine

    integer(c_intptr_t) function write_bytes(descriptor, bytes, count) bind(C, name="write")
      import
      integer(c_int), value :: descriptor
      character(kind=c_char) :: bytes(*)
      integer(c_size_t), value :: count
    end function

    integer(c_size_t) function strlen(text) bind(C, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  include "papigen_procedures.inc"

  !> The text that names the event with this code, such as PAPI_TOT_CYC.
  pure recursive function papigen_code(code) result(text)
    integer(c_int), intent(in) :: code
    character(10) :: text
    character(*), parameter :: digits = "0123456789abcdef"
    integer :: i, digit
    text = "0x"
    do i = 0, 7
      digit = ibits(code, 4*i, 4) + 1
      text(10 - i:10 - i) = digits(digit:digit)
    end do
  end function

  !> Calls the work, and gives the calling thread's count of each event. The coverage has a line for
  !> each thing that the counts leave out.
  recursive subroutine papigen_measure(work, events, values, coverage, stat, errmsg)
    procedure(papigen_work) :: work
    character(*), intent(in) :: events(:)
    integer(c_int64_t), allocatable, intent(out) :: values(:)
    character(:), allocatable, intent(out), optional :: coverage
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: lines
    call measure(core_measure, work, events, values, lines, stat, errmsg)
    if (present(coverage) .and. allocated(lines)) coverage = lines
  end subroutine

  !> The same for all threads of this process and of its descendants.
  recursive subroutine papigen_measure_process(work, events, values, coverage, stat, errmsg)
    procedure(papigen_work) :: work
    character(*), intent(in) :: events(:)
    integer(c_int64_t), allocatable, intent(out) :: values(:)
    character(:), allocatable, intent(out), optional :: coverage
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: lines
    call measure(core_measure_process, work, events, values, lines, stat, errmsg)
    if (present(coverage) .and. allocated(lines)) coverage = lines
  end subroutine

  recursive subroutine measure(core, work, events, values, coverage, stat, errmsg)
    procedure(core_measuring) :: core
    procedure(papigen_work) :: work
    character(*), intent(in) :: events(:)
    integer(c_int64_t), allocatable, intent(out) :: values(:)
    character(:), allocatable, intent(out) :: coverage
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr), allocatable :: names(:)
    character(kind=c_char), allocatable, target :: bytes(:, :)
    type(job), target :: given
    type(c_ptr), target :: lines
    type(error_record) :: error
    integer(c_int) :: status
    status = 0
    given%work => work
    call terminate_each(names, bytes, status, events)
    allocate (values(size(events)), source=0_c_int64_t)
    if (status == 0) status = core(c_funloc(run_job), c_loc(given), names, &
                                   size(events, kind=c_size_t), values, c_loc(lines), error)
    if (status == 0) call copy(lines, coverage)
    if (status == 0) call core_free(lines)
    if (status /= 0) deallocate (values)
    if (present(stat)) stat = 0
    if (status /= 0) call fail("papigen_measure", status, error, stat, errmsg)
  end subroutine

  recursive subroutine run_job(address) bind(C, name="papigen_fortran_run_job")
    type(c_ptr), value :: address
    type(job), pointer :: given
    call c_f_pointer(address, given)
    call given%work()
  end subroutine

  !> Writes the recorder's report to a file, as papigen_report_write does.
  recursive subroutine papigen_recorder_write(recorder, path, stat, errmsg)
    type(papigen_recorder), intent(in) :: recorder
    character(*), intent(in) :: path
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(papigen_report) :: report
    character(:), allocatable :: written
    call papigen_recorder_report(recorder, report, stat, errmsg)
    if (report%id == 0) return
    call papigen_report_write(report, path, written, stat, errmsg)
    call papigen_report_close(report)
  end subroutine

  !> Hands a failure to a caller that gave stat, and otherwise stops the program.
  recursive subroutine fail(name, status, error, stat, errmsg)
    character(*), intent(in) :: name
    integer(c_int), intent(in) :: status
    type(error_record), intent(in), target :: error
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable :: message
    character(kind=c_char), pointer :: bytes(:)
    type(c_ptr) :: address
    integer(c_intptr_t) :: written
    if (status == holds_nul) then
      message = name//": a text has a NUL character (PAPI_EINVAL). Pass it without c_null_char."
    else
      call c_f_pointer(c_loc(error), bytes, [4*error_words])
      address = c_loc(bytes(message_offset + 1))
      call copy(address, message)
    end if
    if (.not. present(stat)) then
      ! Fortran's own write would wait for ever if this call is inside one to the same unit.
      message = message//c_new_line
      written = write_bytes(2_c_int, message, len(message, kind=c_size_t))
      error stop 1
    end if
    stat = merge(PAPI_EINVAL, status, status == holds_nul)
    if (present(errmsg)) errmsg = message
  end subroutine

  !> Gives a text as C takes it, without its trailing blanks. It allocates nothing, and for a region's
  !> short name one loop is faster than the run time's trim, index and assignment.
  recursive subroutine terminate(text, to, status)
    character(*), intent(in) :: text
    character(kind=c_char), intent(out) :: to(len(text) + 1)
    integer(c_int), intent(inout) :: status
    integer :: i, last
    last = len(text)
    if (last > 0) then
      if (iachar(text(last:last)) == iachar(" ")) last = len_trim(text)
    end if
    do i = 1, last
      if (text(i:i) == c_null_char) exit ! which also keeps the loop from becoming a call of memcpy
      to(i) = text(i:i)
    end do
    to(i) = c_null_char
    if (i <= last) status = holds_nul
  end subroutine

  !> Gives the addresses of the texts, which lie in the bytes. Absent texts are none.
  recursive subroutine terminate_each(addresses, bytes, status, texts)
    type(c_ptr), allocatable, intent(out) :: addresses(:)
    character(kind=c_char), allocatable, intent(out), target :: bytes(:, :)
    integer(c_int), intent(inout) :: status
    character(*), intent(in), optional :: texts(:)
    integer :: i
    if (.not. present(texts)) then
      allocate (addresses(0))
      return
    end if
    allocate (addresses(size(texts)), bytes(len(texts) + 1, size(texts)))
    do i = 1, size(texts)
      call terminate(texts(i), bytes(:, i), status)
      addresses(i) = c_loc(bytes(1, i))
    end do
  end subroutine

  recursive subroutine copy_text(address, to)
    type(c_ptr), value :: address
    character(:), allocatable, intent(out) :: to
    character(kind=c_char), pointer :: from(:)
    integer(c_size_t) :: i
    call c_f_pointer(address, from, [strlen(address)])
    allocate (character(size(from, kind=c_size_t)) :: to)
    do i = 1, size(from, kind=c_size_t)
      to(i:i) = from(i)
    end do
  end subroutine

  recursive subroutine copy_texts(address, to, count)
    type(c_ptr), value :: address
    type(papigen_text), allocatable, intent(out) :: to(:)
    integer(c_size_t), intent(in) :: count
    type(c_ptr), pointer :: from(:)
    integer(c_size_t) :: i
    allocate (to(count))
    if (count == 0) return
    call c_f_pointer(address, from, [count])
    do i = 1, count
      call copy(from(i), to(i)%text)
    end do
  end subroutine

  recursive subroutine copy_strings(address, to, count)
    type(c_ptr), value :: address
    character(:), allocatable, intent(out) :: to(:)
    integer(c_size_t), intent(in) :: count
    type(papigen_text), allocatable :: texts(:)
    allocate (texts(0)) ! or gfortran warns falsely of unset bounds
    call copy(address, texts, count)
    call papigen_strings(texts, to)
  end subroutine

  !> Gives a record's list of texts as an array, each padded with blanks to the longest.
  recursive subroutine papigen_strings(texts, strings)
    type(papigen_text), intent(in) :: texts(:)
    character(:), allocatable, intent(out) :: strings(:)
    integer :: i, longest
    longest = 0
    do i = 1, size(texts)
      longest = max(longest, len(texts(i)%text))
    end do
    allocate (character(longest) :: strings(size(texts)))
    do i = 1, size(texts)
      strings(i) = texts(i)%text
    end do
  end subroutine
end module
