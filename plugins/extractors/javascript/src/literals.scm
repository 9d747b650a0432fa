[(string) (template_string)] @text
(number) @number
(array) @collection

(binary_expression left: (_) @compared operator: ["==" "===" "!=" "!=="])
(binary_expression operator: ["==" "===" "!=" "!=="] right: (_) @compared)
(switch_case value: (_) @compared)
(call_expression
  function: (member_expression object: [(array) (new_expression)] @compared property: (_) @method)
  (#any-of? @method "includes" "indexOf" "has"))
(call_expression
  function: (member_expression property: (_) @method)
  arguments: (arguments (_) @compared)
  (#any-of? @method "is" "equals" "isEqual"))

; The name of a type is no example.
(binary_expression (unary_expression operator: "typeof")) @skip
(switch_statement
  value: (parenthesized_expression (unary_expression operator: "typeof"))
  body: (switch_body (switch_case value: (_) @skip)))
