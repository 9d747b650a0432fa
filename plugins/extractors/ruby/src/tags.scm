(class name: [(constant) @name (scope_resolution scope: (_) @scope name: (_) @name)]) @type
(module name: [(constant) @name (scope_resolution scope: (_) @scope name: (_) @name)]) @module
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(method name: (_) @name (#match? @name "^test_")) @test
(assignment left: (constant) @name) @value
(call method: (identifier) @_call arguments: (argument_list . (string) @name) block: (_)
  (#any-of? @_call "it" "test" "specify")) @test
(call method: (identifier) @_call arguments: (argument_list . (string) @name) block: (_)
  (#any-of? @_call "describe" "context" "sub_test_case")) @group
(call method: (identifier) @_call (#any-of? @_call "require" "require_relative" "autoload")) @import
(call method: (identifier) @reference)
(constant) @reference
