cmake_minimum_required(VERSION 3.20)
project(particles C)

find_package(OpenCL REQUIRED)
find_program(KARGS kargs REQUIRED)

# The depfile names particle.h too, so a change there regenerates the header.
set(kernel "${CMAKE_CURRENT_SOURCE_DIR}/advance.cl")
set(header "${CMAKE_CURRENT_BINARY_DIR}/advance_bindings.h")
add_custom_command(
  OUTPUT "${header}"
  COMMAND "${KARGS}" bindgen "${kernel}" --lang c -o "${header}" --depfile "${header}.d"
  DEPENDS "${kernel}"
  DEPFILE "${header}.d"
  VERBATIM)

add_executable(particles main.c "${header}")
target_compile_features(particles PRIVATE c_std_11)
target_include_directories(particles PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(particles PRIVATE OpenCL::OpenCL)
