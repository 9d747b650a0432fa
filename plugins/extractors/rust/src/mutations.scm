(binary_expression operator: _ @operator)
(compound_assignment_expr operator: _ @operator)
(unary_expression "!" @negation)
(boolean_literal) @boolean
(integer_literal) @number

; A condition with `let` binds names that its branch needs.
(if_expression condition: (_) @condition (#not-match? @condition "\\blet\\b"))

(expression_statement
  [(call_expression) (try_expression) (await_expression) (assignment_expression) (compound_assignment_expr)
   (return_expression) (break_expression) (continue_expression)]) @statement

[(line_comment) (block_comment) (attribute_item) (token_tree) (macro_definition) (type_arguments)] @skip
(field_expression field: (integer_literal) @skip)
(call_expression function: (_) @callee arguments: (_) @arguments) @call
(macro_invocation macro: (_) @callee) @call
((macro_invocation macro: (_) @macro) @skip (#eq? @macro "error"))
(if_expression condition: (_) @guard consequence: (_) @body !alternative)

; A capacity changes no result.
(call_expression function: (_) @function arguments: (_) @skip (#match? @function "(with_capacity|reserve)$"))

; This code is for tests or another platform. A probe finds what other conditions leave out.
((attribute_item) @attribute . (_) @skip
  (#match? @attribute "^#.((\\w+::)*test\\b|cfg.(test|windows|target_os = .(windows|macos).).\\]$)"))
(if_expression
  condition: (macro_invocation) @test
  (#match? @test "^cfg!.(test|windows|target_os = .(windows|macos))")
  consequence: (_) @skip)
(if_expression condition: (_) @skip (#match? @skip "cfg!"))
