# scripts/sanitize sets FABRICGATE_SANITIZE.
if(NOT FABRICGATE_SANITIZE)
  return()
endif()
add_compile_options(-fsanitize=${FABRICGATE_SANITIZE} -g1)
add_link_options(-fsanitize=${FABRICGATE_SANITIZE})
add_library(sanitizer_options OBJECT tests/support/sanitizer_options.c)
target_compile_definitions(sanitizer_options PRIVATE REPORT_FOLDER="${PROJECT_BINARY_DIR}/reports")
link_libraries("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:sanitizer_options>>")
