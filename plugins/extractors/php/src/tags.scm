; This query outlines PHP.
; The SDK's `tags` module explains the capture names.

; These patterns find types, functions, methods that are named as tests, and constants.
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(method_declaration name: (_) @name (#match? @name "^test[A-Z_]")) @test
(const_element . (name) @name) @value

; These patterns find imports and uses of names.
(namespace_use_clause (qualified_name) @import)
(function_call_expression function: (name) @reference)
(member_call_expression name: (name) @reference)
(scoped_call_expression name: (name) @reference)
(scoped_call_expression scope: (name) @reference)
(object_creation_expression (name) @reference)
(base_clause (name) @reference)
(named_type (name) @reference)

; A method with the attribute `#[Test]` is a test, whatever its name.
(method_declaration attributes: (_) @_marks name: (_) @name (#match? @_marks "Test[\\],]")) @test
