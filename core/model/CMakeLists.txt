fabricgate_part(.)
fabricgate_part(protocol AGENT)
fabricgate_part(stored USES fg_codecs)
