(binary_expression operator: _ @operator)
(assignment_statement operator: _ @operator)
(unary_expression operator: "!" @negation)
[(true) (false)] @boolean
(int_literal) @number

(if_statement condition: (_) @condition)

[(expression_statement) (assignment_statement) (inc_statement) (dec_statement) (defer_statement)
 (return_statement) (break_statement) (continue_statement)] @statement

(comment) @skip
(call_expression function: (_) @callee arguments: (_) @arguments) @call
(if_statement condition: (_) @guard consequence: (_) @body !alternative)

; A capacity changes no result.
(call_expression
  function: (identifier) @function
  arguments: (argument_list (_) (_) (_) @skip)
  (#eq? @function "make"))

; These branches are for another platform.
(if_statement condition: (_) @skip (#match? @skip "runtime\\.GOOS"))
(if_statement
  condition: (_) @test
  consequence: (_) @skip
  (#match? @test "^runtime\\.GOOS == .(windows|darwin)"))
