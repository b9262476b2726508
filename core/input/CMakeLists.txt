fabricgate_stage(input fg_evidence)
target_link_libraries(fg_input PRIVATE ZLIB::ZLIB)
set_source_files_properties(line_splitter.cpp PROPERTIES COMPILE_OPTIONS -O3)
