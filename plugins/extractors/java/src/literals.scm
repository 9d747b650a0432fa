[(string_literal) (character_literal)] @text
[(decimal_integer_literal) (hex_integer_literal) (decimal_floating_point_literal)] @number
(array_initializer) @collection

(binary_expression left: (_) @compared operator: ["==" "!="])
(binary_expression operator: ["==" "!="] right: (_) @compared)
(switch_label (_) @compared)
(method_invocation
  object: (_) @compared
  name: (_) @method
  (#any-of? @method "equals" "equalsIgnoreCase" "contentEquals"))
(method_invocation
  name: (_) @method
  arguments: (argument_list (_) @compared)
  (#any-of? @method "equals" "equalsIgnoreCase" "contentEquals"))
(method_invocation object: (method_invocation) @compared name: (_) @method (#eq? @method "contains"))
