(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(method_declaration name: (_) @name (#match? @name "^test[A-Z_]")) @test
(const_element . (name) @name) @value
(namespace_use_clause (qualified_name) @import)
(function_call_expression function: (name) @reference)
(member_call_expression name: (name) @reference)
(scoped_call_expression name: (name) @reference)
(scoped_call_expression scope: (name) @reference)
(object_creation_expression (name) @reference)
(base_clause (name) @reference)
(named_type (name) @reference)
(method_declaration attributes: (_) @_marks name: (_) @name (#match? @_marks "Test[\\],]")) @test
