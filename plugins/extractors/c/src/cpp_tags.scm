(class_specifier name: (type_identifier) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(namespace_definition name: (_) @name) @group
(function_definition declarator: [
  (function_declarator declarator: [(field_identifier) (operator_name) (destructor_name)] @name)
  (function_declarator declarator: (qualified_identifier scope: (_) @scope name: (_) @name))
  (_ (function_declarator declarator: [(identifier) (field_identifier) (operator_name)] @name))
  (_ (function_declarator declarator: (qualified_identifier scope: (_) @scope name: (_) @name)))]) @function
(function_definition declarator: (function_declarator declarator: (identifier) @_macro
  parameters: (parameter_list . (_) @scope . (_) @name .)) (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST")) @test
(qualified_identifier name: (identifier) @reference)
