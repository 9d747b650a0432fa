//! Reads a project's recipe from its GitHub workflows.
