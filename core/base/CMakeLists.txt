fabricgate_stage(base fg_sdk Boost::headers ${CMAKE_DL_LIBS})
