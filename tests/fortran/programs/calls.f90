! Runs the part that its argument names, and prints what the test compares.
program calls
  use papigen
  use support
  implicit none
  character(20) :: part
  character(1280) :: message
  type(papigen_recorder) :: recorder
  type(papigen_set) :: set
  integer :: stat

  message = "untouched"
  call get_command_argument(1, part)
  select case (part)
  case ("report"); call show_report()
  case ("errors"); call show_errors()
  case ("measure"); call show_measures()
  case ("buffers"); call show_buffers()
  case ("no_stat")
    call papigen_new_eventset(set, ["page-fualts"], errmsg=message)
    print "(a)", "went on"
  case ("in_write")
    write (0, *) fails()
  case ("no_value")
    call show_no_value()
  end select

contains

  logical function fails()
    call papigen_new_eventset(set, ["page-fualts"])
    fails = .false.
  end function

  subroutine show_no_value()
    type(papigen_recorder) :: idle
    type(papigen_report) :: totals
    character(:), allocatable :: text
    call papigen_recorder_new(idle, [faults])
    call papigen_recorder_define_work(idle, "cells")
    call papigen_recorder_define_metric(idle, "per_cell", "{page-faults} / {cells}")
    call papigen_recorder_begin(idle, "idle")
    call papigen_recorder_end(idle, "idle")
    call papigen_recorder_report(idle, totals)
    call papigen_report_json(totals, text)
    call papigen_report_csv(totals, text)
    call papigen_report_prometheus(totals, text)
    call papigen_report_table(totals, text)
    print "(a)", text
  end subroutine

  subroutine show_report()
    character(12) :: padded
    type(papigen_report) :: report
    type(papigen_region_total), allocatable :: totals(:)
    type(papigen_region_total) :: inner
    type(papigen_event_choice) :: choice
    character(:), allocatable :: names(:)
    integer(c_int64_t) :: count
    integer :: round
    padded = "outer"
    call papigen_choose_events(["major-faults, page-faults"], .false., .true., choice)
    call papigen_strings(choice%events, names)
    call papigen_recorder_new(recorder, names, skip_unavailable=.true.)
    call papigen_recorder_define_work(recorder, "items")
    call papigen_recorder_define_metric(recorder, "each", "{page-faults} / {items}")
    do round = 1, 2 ! The first takes the faults of the code itself.
      call papigen_recorder_reset(recorder)
      call papigen_recorder_begin(recorder, padded)
      call papigen_recorder_begin(recorder, 'the "inner" é')
      call touch_1000()
      call papigen_recorder_add(recorder, "items", 400_c_int64_t)
      call papigen_recorder_end(recorder, 'the "inner" é')
      call papigen_recorder_end(recorder, "outer")
    end do
    call papigen_recorder_report(recorder, report)
    call papigen_report_totals(report, totals)
    inner = totals(2)
    deallocate (totals)
    call papigen_report_events(report, names)
    print "(*(a, :, '|'))", names
    print "(*(a, :, '|'))", inner%region(1)%text, inner%region(2)%text
    print "(i0, 1x, i0, 1x, l1, 1x, f0.1)", inner%calls, inner%counts(2), inner%is_partial, &
      inner%threads%counts(2)%mean
    call papigen_report_ratios(report, names)
    print "(f0.2)", pack(inner%ratios, names == "each")
    call papigen_strings(inner%region, names)
    call papigen_report_count(report, "page-faults", names, count)
    print "(i0)", count
    call papigen_report_warnings(report, names)
    print "(l1)", allocated(names)
  end subroutine

  subroutine show_errors()
    character(:), allocatable :: name
    character(8) :: short
    call papigen_recorder_new(recorder, [faults], stat=stat, errmsg=message)
    print "(i0, 1x, a)", stat, trim(message)
    call papigen_event_code_to_name("page-fualts", name, stat, short)
    print "(l1, 1x, l1, 1x, i0)", stat == PAPI_ENOEVNT, allocated(name), len_trim(short)
    call papigen_start(set, stat)
    print "(l1)", stat == PAPI_ENOEVST
    call papigen_recorder_begin(recorder, "a"//c_null_char//"b", stat, message)
    print "(l1, 1x, a)", stat == PAPI_EINVAL, trim(message)
    call papigen_new_eventset(set, [faults//c_null_char//"x"], stat)
    print "(l1)", stat == PAPI_EINVAL
    call papigen_recorder_write(recorder, "no/such/folder.json", stat, message)
    print "(l1, 1x, l1)", stat /= 0, index(message, "no/such/folder.json") > 0
    call papigen_event_code_to_name(papigen_code(PAPI_TOT_CYC), name)
    print "(a)", name
  end subroutine

  subroutine show_measures()
    integer(c_int64_t), allocatable :: values(:)
    character(:), allocatable :: coverage
    call papigen_measure_process(in_two_threads, [faults], values)
    print "(i0)", values
    call papigen_measure(in_two_threads, [faults], values, coverage)
    print "(i0, 1x, l1)", values, allocated(coverage)
    call papigen_measure(in_two_threads, ["page-fualts"], values, coverage, stat)
    print "(l1, 1x, l1)", stat == PAPI_ENOEVNT, allocated(values)
  end subroutine

  !> A row of a matrix is not contiguous.
  subroutine show_buffers()
    integer(c_int64_t) :: table(2, 2)
    table = -1
    call papigen_new_eventset(set, ["major-faults", "page-faults "])
    call papigen_start(set)
    call touch_1000()
    call papigen_stop(set, table(1, :))
    print "(*(i0, 1x))", table(2, :), table(1, 2)
  end subroutine
end program
