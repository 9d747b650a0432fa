; This query outlines C. It is also the first half of the query for C++.
; The SDK's `tags` module explains the capture names.

; A function's declarator is nested once more for each `*` in its return type.
(function_definition declarator: [
  (function_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))
  (pointer_declarator declarator:
    (pointer_declarator declarator: (function_declarator declarator: (identifier) @name)))
]) @function

; C has no standard test framework, so a test is recognised by its name.
(function_definition declarator: (function_declarator declarator: (identifier) @name)
  (#match? @name "^test_")) @test

; These patterns find macros and types. A struct without a body is only a use or a declaration.
(preproc_function_def name: (_) @name) @function
(preproc_def name: (_) @name value: (_)) @value
(struct_specifier name: (type_identifier) @name body: (_)) @type
(union_specifier name: (type_identifier) @name body: (_)) @type
(enum_specifier name: (type_identifier) @name body: (_)) @type
(type_definition declarator: (type_identifier) @name) @type

; These patterns find imports and uses of names.
(preproc_include path: (_) @import)
(call_expression function: (identifier) @reference)
(field_expression field: (field_identifier) @reference)
(type_identifier) @reference

; A variable is a definition only at the top level, and only if it is initialised.
(translation_unit (declaration declarator: (init_declarator declarator: [
  (identifier) @name
  (array_declarator declarator: (identifier) @name)
  (pointer_declarator declarator: (identifier) @name)])) @value)
