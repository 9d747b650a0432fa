; This query outlines Java.
; The SDK's `tags` module explains the capture names.

; These patterns find types, methods and constructors.
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function

; A test has an annotation such as `@Test` or `@ParameterizedTest`, or a name in JUnit 3's style.
(method_declaration (modifiers) @_marks name: (_) @name (#match? @_marks "@[A-Za-z]*Test")) @test
(method_declaration name: (_) @name (#match? @name "^test[A-Z_]")) @test

; This finds fields.
(field_declaration declarator: (variable_declarator name: (_) @name)) @value

; These patterns find imports and uses of names.
(import_declaration (scoped_identifier) @import)
(method_invocation name: (_) @reference)
(field_access field: (identifier) @reference)
(type_identifier) @reference
