[(string_literal) (raw_string_literal) (char_literal)] @text
[(integer_literal) (float_literal)] @number
[(array_expression) (tuple_expression) (slice_pattern) (tuple_pattern)] @collection

(binary_expression left: (_) @compared operator: ["==" "!="])
(binary_expression operator: ["==" "!="] right: (_) @compared)
(match_pattern . (_) @compared)
(let_condition pattern: (_) @compared)
(call_expression
  function: (field_expression field: (_) @method)
  arguments: (arguments (_) @compared)
  (#any-of? @method "eq" "ne" "eq_ignore_ascii_case"))
(call_expression
  function: (field_expression value: [(array_expression) (macro_invocation)] @compared field: (_) @method)
  (#eq? @method "contains"))

; A macro's arguments are not parsed, so a range among them is told by its text.
(macro_invocation
  macro: (_) @macro
  (token_tree [(string_literal) (char_literal) (integer_literal)] @compared) @tokens
  (#eq? @macro "matches")
  (#not-match? @tokens "\\.\\.| if "))
