# find_package(papigen-fortran) gives papigen::fortran. The project's own compiler builds the
# module, because no compiler reads another's .mod files.
if(NOT TARGET papigen::fortran)
  get_filename_component(papigen_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  include("${CMAKE_CURRENT_LIST_DIR}/papigen-fortran-target.cmake")
  papigen_add_fortran("${papigen_prefix}/share/papigen/fortran")
  target_link_libraries(papigen_fortran PUBLIC "${papigen_prefix}/lib/libpapigen.so")
endif()
