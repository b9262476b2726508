set(CMAKE_UNITY_BUILD OFF)  # each target is one file already

# mock.c is built once for each kind of defect. Each build goes in its own folder.
foreach(kind PLAIN NO_ENTRY TOO_NEW TWIN BAD_JSON NO_CLASS DETECT_FAILS SHORT_TABLE)
  string(TOLOWER ${kind} name)
  add_library(mock_${name} MODULE mock.c)
  target_link_libraries(mock_${name} PRIVATE fg_sdk)
  target_compile_definitions(mock_${name} PRIVATE ${kind})
  set_target_properties(mock_${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${name})
endforeach()

add_library(mock_scripted MODULE scripted.c)
add_library(mock_leaky MODULE scripted.c)
add_library(mock_throws MODULE throws.cpp)
target_compile_definitions(mock_leaky PRIVATE LEAKY)
foreach(name scripted leaky throws)
  target_link_libraries(mock_${name} PRIVATE fg_sdk)
  set_target_properties(mock_${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${name})
endforeach()
