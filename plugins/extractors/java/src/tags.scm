(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(method_declaration (modifiers) @_marks name: (_) @name (#match? @_marks "@[A-Za-z]*Test")) @test
(method_declaration name: (_) @name (#match? @name "^test[A-Z_]")) @test
(field_declaration declarator: (variable_declarator name: (_) @name)) @value
(import_declaration (scoped_identifier) @import)
(method_invocation name: (_) @reference)
(field_access field: (identifier) @reference)
(type_identifier) @reference
