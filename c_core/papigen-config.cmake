# find_package(papigen) gives papigen::papiw always, and papigen::papigen unless the library was
# built with a papi.h that is not here.
cmake_policy(VERSION 3.16...3.31)
include("${CMAKE_CURRENT_LIST_DIR}/papigen-helpers.cmake")
get_filename_component(papigen_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
papigen_probe(papigen_PAPI_FOUND "${papigen_INCLUDE_DIR}" PAPIGEN_USE_PAPI_H)
papigen_probe(papigen_headers_compile "${papigen_INCLUDE_DIR}" 1)
if(papigen_headers_compile)
  include("${CMAKE_CURRENT_LIST_DIR}/papigen-targets.cmake" OPTIONAL)
endif()
papigen_add_papiw("${papigen_INCLUDE_DIR}")
