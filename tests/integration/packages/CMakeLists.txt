# A user's project. It takes papigen from TREE if that is given, and otherwise from an install.
cmake_minimum_required(VERSION 3.16)
project(user LANGUAGES C CXX)

if(TREE)
  add_subdirectory("${TREE}/c_core" papigen)
else()
  find_package(papigen 0.1 REQUIRED)
endif()

add_executable(wrapped wrapped.cpp)
target_link_libraries(wrapped PRIVATE papigen::papiw)

if(TARGET papigen::papigen)
  add_executable(faults faults.c)
  target_link_libraries(faults PRIVATE papigen::papigen)
endif()
