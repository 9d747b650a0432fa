[(interpreted_string_literal) (raw_string_literal) (rune_literal)] @text
[(int_literal) (float_literal)] @number
(literal_value) @collection

(binary_expression left: (_) @compared operator: ["==" "!="])
(binary_expression operator: ["==" "!="] right: (_) @compared)
(expression_case value: (expression_list (_) @compared))
(call_expression
  function: (selector_expression field: (_) @function)
  arguments: (argument_list (_) @compared)
  (#any-of? @function "Equal" "EqualFold" "DeepEqual"))
(call_expression
  function: (selector_expression field: (_) @function)
  arguments: (argument_list . (composite_literal) @compared)
  (#eq? @function "Contains"))
