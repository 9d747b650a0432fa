(string) @text
[(integer) (float)] @number
[(list) (tuple) (set)] @collection

(comparison_operator (_) @compared . ["==" "!=" "is" "is not"])
(comparison_operator ["==" "!=" "is" "is not"] . (_) @compared)
(comparison_operator ["in" "not in"] . [(list) (tuple) (set) (call)] @compared)
(case_clause (case_pattern) @compared)

((comparison_operator) @skip (#match? @skip "^(__name__|sys\\.platform|os\\.name) "))
