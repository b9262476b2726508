fabricgate_stage(fleet fg_channel fg_wire)
