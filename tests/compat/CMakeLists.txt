# abi-1/ holds the header as it was first released, and never changes.
add_library(compat_abi_1 MODULE plain_c/plain.c)
target_include_directories(compat_abi_1 PRIVATE abi-1)
set_target_properties(compat_abi_1 PROPERTIES
  PREFIX "" OUTPUT_NAME plain LIBRARY_OUTPUT_DIRECTORY abi-1 C_STANDARD 99 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden
  UNITY_BUILD OFF)
add_custom_command(TARGET compat_abi_1 POST_BUILD VERBATIM
  COMMAND chmod go-w $<TARGET_FILE:compat_abi_1> $<TARGET_FILE_DIR:compat_abi_1>)

# Never linked: this only puts the examples before the compiler's warnings and clang-tidy.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*/*.cpp)
add_library(examples OBJECT ${examples})
target_link_libraries(examples PRIVATE fg_codecs)
