fabricgate_part(.)
