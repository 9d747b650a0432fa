(binary_expression operator: _ @operator)
(assignment_expression operator: _ @operator)
(unary_expression operator: "!" @negation)
[(true) (false)] @boolean
(decimal_integer_literal) @number

(if_statement condition: (parenthesized_expression (_) @condition))
(ternary_expression condition: (_) @condition)

[(expression_statement) (throw_statement) (return_statement) (break_statement) (continue_statement)] @statement

[(line_comment) (block_comment) (annotation) (assert_statement)] @skip
(object_creation_expression type: (_) @callee arguments: (_) @arguments) @call
(method_invocation name: (_) @callee arguments: (_) @arguments) @call
((method_invocation object: (_) @receiver) @skip
  (#match? @receiver "(?i)(^|\\.|_)log$|logger(\\(\\))?$|^System\\.(out|err)$"))
(if_statement condition: (_) @guard consequence: (_) @body !alternative)
