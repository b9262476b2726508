fabricgate_unit_tests(floor fg_floor)
