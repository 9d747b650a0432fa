(class_declaration name: (_) @name) @type
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(function_expression name: (_) @name) @function
(method_definition name: (_) @name) @function
(variable_declarator name: (identifier) @name) @value
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression !name)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression !name)]) @function
(assignment_expression
  left: (member_expression property: (_) @name) right: [(arrow_function) (function_expression !name)]) @function
(call_expression function: (_) @_call arguments: (arguments . [(string) (template_string)] @name)
  (#match? @_call "^(it|test)($|\\.(only|skip|concurrent|each))")) @test
(if_statement condition: (_) @_guard (#eq? @_guard "(import.meta.vitest)")) @tests
[(arrow_function) (function_expression)] @local
(call_expression function: (identifier) @_call arguments: (arguments . [(string) (template_string)] @name)
  (#any-of? @_call "describe" "suite")) @group
(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression function: (identifier) @_call arguments: (arguments . (string) @import) (#eq? @_call "require"))
(call_expression function: (identifier) @reference)
(new_expression constructor: (identifier) @reference)
(member_expression property: (property_identifier) @reference)
