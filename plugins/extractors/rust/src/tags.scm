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
(impl_item type: [(type_identifier) @name (scoped_type_identifier) @name (generic_type type: (_) @name)]) @group
(use_declaration argument: (_) @import)
(mod_item name: (_) @import !body)
(call_expression function: (identifier) @reference)
(scoped_identifier name: (identifier) @reference)
(field_expression field: (field_identifier) @reference)
(macro_invocation macro: (identifier) @reference)
(type_identifier) @reference
(field_declaration name: (_) @name) @value
