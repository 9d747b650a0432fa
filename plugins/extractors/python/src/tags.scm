(class_definition name: (identifier) @name) @type
(function_definition name: (identifier) @name) @function
(function_definition name: (identifier) @name (#match? @name "^test(_|[A-Z]|$)")) @test
(assignment left: (identifier) @name) @value
[(import_statement) (import_from_statement)] @import
(call function: (identifier) @reference)
(attribute attribute: (identifier) @reference)
(class_definition superclasses: (argument_list (identifier) @reference))
(type (identifier) @reference)
