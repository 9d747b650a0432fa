; This query outlines Go.
; The SDK's `tags` module explains the capture names.

; These patterns find functions, and the tests among them.
(function_declaration name: (identifier) @name) @function
(function_declaration name: (identifier) @name (#match? @name "^(Test|Benchmark|Fuzz)[A-Z_]")) @test

; A method's scope is its receiver's type, which may be generic or a pointer.
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @scope
    (generic_type type: (_) @scope)
    (pointer_type [(type_identifier) @scope (generic_type type: (_) @scope)])]))
  name: (_) @name) @function

; These patterns find types, constants and variables.
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(const_spec name: (identifier) @name) @value
(var_spec name: (identifier) @name) @value

; These patterns find imports and uses of names.
(import_spec path: (_) @import)
(call_expression function: (identifier) @reference)
(selector_expression field: (_) @reference)
(type_identifier) @reference

; This finds the fields of structs.
(field_declaration name: (_) @name) @value
