# libinstar: the kernels and the C interface, without Python at run time. See docs/embedding.md.
cmake_minimum_required(VERSION 3.18)

set(header "${CMAKE_CURRENT_SOURCE_DIR}/../src/instar/include/instar.h")
file(STRINGS "${header}" version REGEX "^#define INSTAR_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(instar VERSION ${version} DESCRIPTION "Fast, exact competitive learning" LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m cython --version
    RESULT_VARIABLE lacks_cython OUTPUT_QUIET ERROR_QUIET
)
if(lacks_cython)
    message(FATAL_ERROR "${Python_EXECUTABLE} lacks Cython. Install it, or set Python_EXECUTABLE")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS targets.py "${header}")

set(system unix)
set(machine "${CMAKE_SYSTEM_PROCESSOR}")
if(WIN32)
    message(FATAL_ERROR "libinstar does not build for Windows")
elseif(CMAKE_OSX_ARCHITECTURES MATCHES ";")
    message(FATAL_ERROR "Build libinstar for one processor at a time, and join the two with lipo")
elseif(CMAKE_SIZEOF_VOID_P LESS 8)  # the machine may be that of a 64-bit kernel
    set(machine other)
elseif(APPLE)
    set(system macos)
    if(CMAKE_OSX_ARCHITECTURES)
        set(machine "${CMAKE_OSX_ARCHITECTURES}")
    endif()
endif()
execute_process(
    COMMAND "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/targets.py" ${system} "${machine}"
    OUTPUT_FILE "${PROJECT_BINARY_DIR}/targets.cmake"
)
include("${PROJECT_BINARY_DIR}/targets.cmake")
set(INSTAR_TARGETS "${all_targets}" CACHE STRING "The targets to build, of ${all_targets}")

# Cython turns each of the two modules into C once. The kernels' C serves every target and width.
file(GLOB_RECURSE cython_sources CONFIGURE_DEPENDS
    capi/*.px? kernels/*.px? library/*.p?x library/*.px? platform/*.px? python/engine.pxd
)
add_custom_command(
    OUTPUT exports.pxi
    COMMAND Python::Interpreter -B "${PROJECT_SOURCE_DIR}/capi/generate.py" --exports exports.pxi
    DEPENDS capi/generate.py capi/table.py
    VERBATIM
)
foreach(module kernels library)
    add_custom_command(
        OUTPUT ${module}.c
        COMMAND Python::Interpreter -m cython -X ${directives} -I .
            "-I${PROJECT_SOURCE_DIR}/capi" "-I${PROJECT_SOURCE_DIR}/kernels"
            "-I${PROJECT_SOURCE_DIR}/platform" "-I${PROJECT_SOURCE_DIR}/python"
            "${PROJECT_SOURCE_DIR}/library/${module}.pyx" -o ${module}.c
        DEPENDS ${cython_sources} exports.pxi targets.py
        VERBATIM
    )
endforeach()
add_custom_target(instar_cython DEPENDS kernels.c library.c)

function(compile_like_the_package name)
    add_dependencies(${name} instar_cython)
    target_include_directories(${name} PRIVATE platform)
    target_include_directories(${name} SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
    target_compile_options(${name} PRIVATE ${common_flags})
    set_target_properties(${name} PROPERTIES
        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
    )
endfunction()

add_library(instar SHARED library.c library/start.c platform/pool.c)
add_library(instar::instar ALIAS instar)
compile_like_the_package(instar)
# The C interface only grows, so the number in the library's name stays.
set_target_properties(instar PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_compile_definitions(instar PUBLIC INSTAR_LINKED)
target_include_directories(instar PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/../src/instar/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
)
target_link_libraries(instar PRIVATE Threads::Threads m)
if(NOT APPLE)
    # The pool's threads never end, so their code must not be unloaded.
    target_link_options(instar PRIVATE LINKER:-z,nodelete)
endif()

if(NOT INSTAR_TARGETS)
    message(FATAL_ERROR "INSTAR_TARGETS must list at least one of ${all_targets}")
endif()
foreach(target IN LISTS INSTAR_TARGETS)
    if(NOT target IN_LIST all_targets)
        message(FATAL_ERROR "INSTAR_TARGETS may list ${all_targets}, but has ${target}")
    endif()
    string(TOUPPER ${target} upper)
    target_compile_definitions(instar PRIVATE BUILT_${upper})
    foreach(bits IN LISTS widths)
        set(name ${target}_${bits})
        add_library(instar_${name} OBJECT kernels.c)
        compile_like_the_package(instar_${name})
        target_compile_options(instar_${name} PRIVATE ${flags_${target}})
        # The module's two global names must differ from copy to copy.
        target_compile_definitions(instar_${name} PRIVATE
            ${macros_${name}} START=start_${name} __pyx_module_is_main_kernels=is_main_${name}
        )
        target_sources(instar PRIVATE $<TARGET_OBJECTS:instar_${name}>)
    endforeach()
endforeach()

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/instar")
install(TARGETS instar EXPORT instar)
install(FILES "${header}" library/instar.f90 TYPE INCLUDE)
install(EXPORT instar NAMESPACE instar:: FILE instar-targets.cmake DESTINATION "${package}")
configure_package_config_file(library/instar-config.cmake.in instar-config.cmake
    INSTALL_DESTINATION "${package}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR
)
write_basic_package_version_file(instar-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
    "${PROJECT_BINARY_DIR}/instar-config.cmake" "${PROJECT_BINARY_DIR}/instar-config-version.cmake"
    DESTINATION "${package}"
)

# instar.pc gives its paths from where it lies, since `cmake --install` may choose another prefix.
file(RELATIVE_PATH from_lib_to_include
    "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}"
)
configure_file(library/instar.pc.in instar.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/instar.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
