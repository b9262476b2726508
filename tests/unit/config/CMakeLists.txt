fabricgate_unit_tests(config fg_core)
