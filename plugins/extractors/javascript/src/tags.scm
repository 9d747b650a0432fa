; This query outlines JavaScript. It is also the first half of the query for TypeScript.
; The SDK's `tags` module explains the capture names.

; These patterns find classes, named functions, methods and variables.
(class_declaration name: (_) @name) @type
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(function_expression name: (_) @name) @function
(method_definition name: (_) @name) @function
(variable_declarator name: (identifier) @name) @value

; An anonymous function takes the name of the variable, key or property that it is assigned to.
(variable_declarator name: (identifier) @name
  value: [(arrow_function) (function_expression !name)]) @function
(pair key: (property_identifier) @name
  value: [(arrow_function) (function_expression !name)]) @function
(assignment_expression
  left: (member_expression property: (_) @name)
  right: [(arrow_function) (function_expression !name)]) @function

; A test is a call such as `it("adds", ...)`, and is named by its first argument.
(call_expression function: (_) @_call arguments: (arguments . [(string) (template_string)] @name)
  (#match? @_call "^(it|test)($|\\.(only|skip|concurrent|each))")) @test

; Vitest runs tests that are written inside a source file, behind this guard.
(if_statement condition: (_) @_guard (#eq? @_guard "(import.meta.vitest)")) @tests

; The variables inside a callback are not definitions.
[(arrow_function) (function_expression)] @local

; A suite's title is the scope of the tests inside it.
(call_expression function: (identifier) @_call
  arguments: (arguments . [(string) (template_string)] @name)
  (#any-of? @_call "describe" "suite")) @group

; These patterns find imports and uses of names.
(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression function: (identifier) @_call arguments: (arguments . (string) @import)
  (#eq? @_call "require"))
(call_expression function: (identifier) @reference)
(new_expression constructor: (identifier) @reference)
(member_expression property: (property_identifier) @reference)
