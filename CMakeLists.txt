cmake_minimum_required(VERSION 3.21)
project(wavelens LANGUAGES CXX)

option(WAVELENS_WERROR "Treat compiler warnings as errors" OFF)
option(WAVELENS_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
set(WAVELENS_LEVELS "" CACHE STRING "Instruction levels to build; empty builds all that apply")

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
if(MSVC)
  message(FATAL_ERROR "wavelens needs GCC or Clang: set CXX=clang++ and CMAKE_GENERATOR=Ninja")
endif()
find_package(Threads REQUIRED)
# Elsewhere, a second OpenMP runtime beside torch's ends the process, so plain threads stand in.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  find_package(OpenMP COMPONENTS CXX)
endif()

if(NOT WAVELENS_LEVELS)
  set(WAVELENS_LEVELS baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND WAVELENS_LEVELS avx2 avx512)
  endif()
endif()
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4 -mprefer-vector-width=512)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cpp)

# Eigen fixes its vector width at compile time, and objects of different widths cannot share a
# module. So the same sources become one module for each level, and Python picks one at import.
foreach(level IN LISTS WAVELENS_LEVELS)
  set(module _${level})
  pybind11_add_module(${module} NO_EXTRAS ${sources})
  target_compile_features(${module} PRIVATE cxx_std_20)
  target_include_directories(${module} PRIVATE cpp)
  target_compile_definitions(${module} PRIVATE WAVELENS_MODULE=${module} EIGEN_DONT_PARALLELIZE)
  target_compile_options(${module} PRIVATE ${flags_${level}} -ffp-contract=fast -fno-math-errno
    -Wall -Wextra $<$<BOOL:${WAVELENS_WERROR}>:-Werror>
    # GCC 12 warns about its own AVX-512 headers.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
  target_link_libraries(${module} PRIVATE Eigen3::Eigen Threads::Threads
    $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  if(WAVELENS_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    target_compile_options(${module} PRIVATE ${sanitizers} -O1 -g1 -D_GLIBCXX_ASSERTIONS -UNDEBUG)
    target_link_options(${module} PRIVATE ${sanitizers})
  endif()
  if(WIN32)
    target_link_options(${module} PRIVATE --rtlib=compiler-rt)  # for __builtin_cpu_supports
  endif()
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${module} PRIVATE
      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cpp/bindings/exports.map")
  endif()
  install(TARGETS ${module} DESTINATION wavelens/_core)
endforeach()
