# find_package(papigen) gives papigen::papiw always, and papigen::papigen where PAPI is installed.
cmake_policy(VERSION 3.16...3.31)
include("${CMAKE_CURRENT_LIST_DIR}/papigen-helpers.cmake")
get_filename_component(papigen_INCLUDE_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../include" ABSOLUTE)
papigen_find_papi("${papigen_INCLUDE_DIR}")
if(papigen_PAPI_FOUND)
  include("${CMAKE_CURRENT_LIST_DIR}/papigen-targets.cmake" OPTIONAL)
endif()
papigen_add_papiw("${papigen_INCLUDE_DIR}")
