
; Types are gone when the code runs.
[(type_annotation) (type_arguments) (type_alias_declaration) (interface_declaration) (ambient_declaration) (literal_type)] @skip
