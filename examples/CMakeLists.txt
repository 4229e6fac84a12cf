cmake_minimum_required(VERSION 3.18)
project(ibweave_examples LANGUAGES C)

find_package(ibweave 0.1 REQUIRED)
foreach(name port_errors prove_routes survive_cut)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE ibweave::ibweave)
endforeach()
