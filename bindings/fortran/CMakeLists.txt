# Installs the Fortran module beside an installed libpapigen: always as source with a CMake package,
# and, where there is a Fortran compiler, also compiled, with a pkg-config package.
cmake_minimum_required(VERSION 3.16)
project(papigen-fortran LANGUAGES C)
find_package(papigen REQUIRED)

set(constants "${PROJECT_BINARY_DIR}/papigen_constants.inc")
add_executable(write-constants constants.c)
target_link_libraries(write-constants PRIVATE papigen::papigen)
add_custom_target(constants ALL BYPRODUCTS "${constants}" VERBATIM
  COMMAND write-constants > draft.inc
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different draft.inc "${constants}")
install(FILES papigen.f90 papigen_types.inc papigen_procedures.inc "${constants}"
  DESTINATION share/papigen/fortran)
install(FILES papigen-fortran-config.cmake papigen-fortran-target.cmake
  DESTINATION lib/cmake/papigen-fortran)

# A compiler that FC names must work.
if("$ENV{FC}" STREQUAL "")
  include(CheckLanguage)
  check_language(Fortran)
  if(NOT CMAKE_Fortran_COMPILER)
    message(STATUS "papigen: no Fortran compiler, so the module is installed only as source")
    return()
  endif()
endif()
enable_language(Fortran)
include(papigen-fortran-target.cmake)
papigen_add_fortran("${PROJECT_SOURCE_DIR}")
target_include_directories(papigen_fortran PRIVATE "${PROJECT_BINARY_DIR}")
add_dependencies(papigen_fortran constants)
configure_file(papigen-fortran.pc.in papigen-fortran.pc @ONLY)
install(TARGETS papigen_fortran ARCHIVE DESTINATION lib)
install(FILES "${PROJECT_BINARY_DIR}/papigen-modules/papigen.mod" DESTINATION lib/papigen/fortran)
install(FILES "${PROJECT_BINARY_DIR}/papigen-fortran.pc" DESTINATION lib/pkgconfig)
