fabricgate_stage(doctor fg_select fg_facts fmt::fmt)
