fabricgate_stage(base fg_sdk ${CMAKE_DL_LIBS})
set_source_files_properties(install.cpp PROPERTIES COMPILE_DEFINITIONS FABRICGATE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(pattern_set.cpp PROPERTIES COMPILE_OPTIONS -O2)
