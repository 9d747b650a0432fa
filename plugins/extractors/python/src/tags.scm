; This query outlines Python.
; The SDK's `tags` module explains the capture names.

; These patterns find classes, functions, tests and variables.
(class_definition name: (identifier) @name) @type
(function_definition name: (identifier) @name) @function
(function_definition name: (identifier) @name (#match? @name "^test(_|[A-Z]|$)")) @test
(assignment left: (identifier) @name) @value

; These patterns find imports and uses of names.
[(import_statement) (import_from_statement)] @import
(call function: (identifier) @reference)
(attribute attribute: (identifier) @reference)
(class_definition superclasses: (argument_list (identifier) @reference))
(type (identifier) @reference)
