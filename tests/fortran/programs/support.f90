module support
  use, intrinsic :: iso_c_binding
  implicit none
  character(*), parameter :: faults = "perf::PAGE-FAULTS"
contains
  !> Causes one page fault for each page.
  recursive subroutine touch(pages)
    integer, intent(in) :: pages
    interface
      integer(c_int) function touch_pages(count) bind(C)
        import
        integer(c_long), value :: count
      end function
    end interface
    if (touch_pages(int(pages, c_long)) /= 0) error stop "cannot map the pages"
  end subroutine

  recursive subroutine touch_1000()
    call touch(1000)
  end subroutine

  subroutine in_two_threads()
    !$omp parallel num_threads(2)
    call touch_1000()
    !$omp end parallel
  end subroutine
end module
