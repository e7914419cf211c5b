# Shared by the build and by the installed package. Compiles the module that is in the folder.
function(papigen_add_fortran folder)
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/papigen-modules")
  add_library(papigen_fortran STATIC "${folder}/papigen.f90")
  add_library(papigen::fortran ALIAS papigen_fortran)
  set_target_properties(papigen_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${modules}" Fortran_FORMAT FREE POSITION_INDEPENDENT_CODE ON)
  target_include_directories(papigen_fortran PRIVATE "${folder}" PUBLIC "${modules}")
  if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
    # A call that is bound on first use would add the loader's work to a count.
    target_compile_options(papigen_fortran PRIVATE -fno-plt)
    # With a project's -fno-automatic, some variables would be static even in recursive procedures.
    target_compile_options(papigen_fortran PRIVATE -fautomatic)
    if(CMAKE_Fortran_FLAGS MATCHES "-fpack-derived")
      message(FATAL_ERROR "papigen: -fpack-derived would misplace the fields of C's records")
    endif()
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_Fortran_FLAGS MATCHES "-O")
      target_compile_options(papigen_fortran PRIVATE -O2)
    endif()
  endif()
endfunction()
