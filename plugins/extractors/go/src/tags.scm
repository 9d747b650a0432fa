(function_declaration name: (identifier) @name) @function
(function_declaration name: (identifier) @name (#match? @name "^(Test|Benchmark|Fuzz)[A-Z_]")) @test
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @scope
    (generic_type type: (_) @scope)
    (pointer_type [(type_identifier) @scope (generic_type type: (_) @scope)])]))
  name: (_) @name) @function
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(const_spec name: (identifier) @name) @value
(var_spec name: (identifier) @name) @value
(import_spec path: (_) @import)
(call_expression function: (identifier) @reference)
(selector_expression field: (_) @reference)
(type_identifier) @reference
(field_declaration name: (_) @name) @value
