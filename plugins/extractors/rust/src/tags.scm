; This query outlines Rust. Tests are recognised afterwards, in lib.rs, by their attributes.
; The SDK's `tags` module explains the capture names.

; These patterns find functions, macros, types, constants and inline modules.
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @function
(macro_definition name: (_) @name) @function
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(trait_item name: (_) @name) @type
(type_item name: (_) @name) @type
(const_item name: (_) @name) @value
(static_item name: (_) @name) @value
(mod_item name: (_) @name body: (_)) @module

; An `impl` block is not a definition, but its type is the scope of its methods.
(impl_item type: [(type_identifier) @name (scoped_type_identifier) @name
  (generic_type type: (_) @name)]) @group

; A `mod` without a body imports a file, as a `use` does.
(use_declaration argument: (_) @import)
(mod_item name: (_) @import !body)

; These patterns find uses of names.
(call_expression function: (identifier) @reference)
(scoped_identifier name: (identifier) @reference)
(field_expression field: (field_identifier) @reference)
(macro_invocation macro: (identifier) @reference)
(type_identifier) @reference

; This finds the fields of structs.
(field_declaration name: (_) @name) @value
