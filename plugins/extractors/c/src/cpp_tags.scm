; These patterns are added to tags.scm for C++.
; The SDK's `tags` module explains the capture names.

; These patterns find classes, aliases and namespaces.
(class_specifier name: (type_identifier) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(namespace_definition name: (_) @name) @group

; This finds methods, inside or outside their class. `(_ ...)` is a pointer or reference result.
(function_definition declarator: [
  (function_declarator declarator: [(field_identifier) (operator_name) (destructor_name)] @name)
  (function_declarator declarator: (qualified_identifier scope: (_) @scope name: (_) @name))
  (_ (function_declarator declarator: [(identifier) (field_identifier) (operator_name)] @name))
  (_ (function_declarator declarator: (qualified_identifier scope: (_) @scope name: (_) @name)))
]) @function

; A GoogleTest macro such as `TEST(Suite, Name)` parses as a function with two parameters.
(function_definition declarator: (function_declarator declarator: (identifier) @_macro
  parameters: (parameter_list . (_) @scope . (_) @name .))
  (#any-of? @_macro "TEST" "TEST_F" "TEST_P" "TYPED_TEST")) @test

; This finds uses of qualified names.
(qualified_identifier name: (identifier) @reference)
