fabricgate_unit_tests(judge fg_core)
