# One source, built once for each way in which a plugin can be odd. Each lands in a folder of its own.
foreach(kind PLAIN NO_ENTRY TOO_NEW TWIN BAD_JSON NO_CLASS DETECT_FAILS SHORT_TABLE)
  string(TOLOWER ${kind} name)
  add_library(mock_${name} MODULE mock.c)
  target_link_libraries(mock_${name} PRIVATE fg_sdk)
  target_compile_definitions(mock_${name} PRIVATE ${kind})
  set_target_properties(mock_${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${name})
endforeach()
