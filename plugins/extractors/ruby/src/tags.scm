; This query outlines Ruby.
; The SDK's `tags` module explains the capture names.

; A class or module may be named with its scope, as in `class Outer::Inner`.
(class name: [(constant) @name (scope_resolution scope: (_) @scope name: (_) @name)]) @type
(module name: [(constant) @name (scope_resolution scope: (_) @scope name: (_) @name)]) @module

; These patterns find methods, methods that are named as tests, and constants.
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(method name: (_) @name (#match? @name "^test_")) @test
(assignment left: (constant) @name) @value

; A test or a suite may also be a call with a title and a block, as in `it "adds" do`.
(call method: (identifier) @_call arguments: (argument_list . (string) @name) block: (_)
  (#any-of? @_call "it" "test" "specify")) @test
(call method: (identifier) @_call arguments: (argument_list . (string) @name) block: (_)
  (#any-of? @_call "describe" "context" "sub_test_case")) @group

; These patterns find imports and uses of names.
(call method: (identifier) @_call (#any-of? @_call "require" "require_relative" "autoload")) @import
(call method: (identifier) @reference)
(constant) @reference
