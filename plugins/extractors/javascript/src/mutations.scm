(binary_expression operator: _ @operator (#not-eq? @operator "in"))
(augmented_assignment_expression operator: _ @operator)
(unary_expression operator: "!" @negation)
[(true) (false)] @boolean
(number) @number

(if_statement condition: (parenthesized_expression (_) @condition))
(ternary_expression condition: (_) @condition)

(expression_statement
  [(call_expression) (await_expression) (assignment_expression) (augmented_assignment_expression) (update_expression)]) @statement
[(throw_statement) (return_statement) (break_statement) (continue_statement)] @statement

[(comment) (template_string)] @skip
(new_expression constructor: (_) @callee arguments: (_) @arguments) @call
(call_expression function: [(identifier) (member_expression)] @callee arguments: (_) @arguments) @call
(if_statement condition: (_) @guard consequence: (_) @body !alternative)

; These branches are for tests, a script's start or another platform.
(if_statement
  condition: (_) @skip
  (#match? @skip "import\\.meta\\.vitest|require\\.main|process\\.platform"))
(if_statement
  condition: (_) @test
  consequence: (_) @skip
  (#match? @test "^.(import\\.meta\\.vitest|require\\.main ===? module|process\\.platform ===? .(win32|darwin))"))
