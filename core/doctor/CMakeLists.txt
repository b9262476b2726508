fabricgate_stage(doctor fg_select fmt::fmt)
