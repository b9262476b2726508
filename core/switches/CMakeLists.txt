fabricgate_stage(switches fg_search fg_recipe)
