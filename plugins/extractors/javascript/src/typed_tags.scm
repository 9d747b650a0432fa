; These patterns are added to tags.scm for TypeScript and TSX.
; The SDK's `tags` module explains the capture names.

; These patterns find types and namespaces.
(abstract_class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(internal_module name: (_) @name) @module

; These patterns find functions and methods that are declared without a body.
(function_signature name: (_) @name) @function
(method_signature name: (_) @name) @function

; This finds uses of types.
(type_identifier) @reference

; A class field that holds an arrow function is used like a method.
(public_field_definition name: (_) @name value: (arrow_function)) @function
