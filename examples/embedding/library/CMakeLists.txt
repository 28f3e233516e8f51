# Programs that use an installed libinstar. Those whose compiler or MPI is missing are left out.
cmake_minimum_required(VERSION 3.18)
project(instar_examples LANGUAGES C)

find_package(instar REQUIRED)
link_libraries(instar::instar m)

add_executable(kmeans kmeans.c)
add_executable(predict predict.c)

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    add_executable(map map.cpp)
    target_compile_features(map PRIVATE cxx_std_11)
endif()

check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    add_executable(fuzzy fuzzy.f90 "${instar_FORTRAN_SOURCE}")
endif()

find_package(MPI COMPONENTS C)
if(MPI_C_FOUND)
    add_executable(kmeans_mpi kmeans_mpi.c)
    target_link_libraries(kmeans_mpi PRIVATE MPI::MPI_C)
endif()
