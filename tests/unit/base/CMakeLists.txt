fabricgate_unit_tests(base fg_core)
