(comparison_operator operators: _ @operator)
(boolean_operator operator: _ @operator)
(binary_operator operator: _ @operator)
(augmented_assignment operator: _ @operator)
(not_operator "not" @negation)
[(true) (false)] @boolean
(integer) @number

(if_statement condition: (_) @condition)
(elif_clause condition: (_) @condition)

(expression_statement [(call) (await) (augmented_assignment) (yield)]) @statement
(expression_statement (assignment left: [(attribute) (subscript)])) @statement
(expression_statement (assignment left: (identifier) @target right: (_) @value)) @statement
[(raise_statement) (return_statement) (break_statement) (continue_statement) (delete_statement)] @statement

; A function returns None at its end anyway.
(function_definition body: (block (return_statement) @skip .) (#match? @skip "^return( None)?$"))

[(comment) (string) (type) (assert_statement)] @skip
(raise_statement (call arguments: (_) @skip))
(call function: (_) @callee arguments: (_) @arguments) @call
(if_statement condition: (_) @guard consequence: (_) @body !alternative)

; These branches are for a type checker, a script's start or another platform.
(if_statement
  condition: (_) @skip
  (#match? @skip "TYPE_CHECKING|__name__|sys\\.platform|os\\.name|platform\\.system|sys\\.version_info"))
(if_statement
  condition: (_) @test
  consequence: (_) @skip
  (#match? @test "^((typing\\.)?TYPE_CHECKING$|__name__ ==|(sys\\.platform|os\\.name|platform\\.system..)( == |\\.startswith.).(?i:win|nt|darwin|cygwin))"))
