//! Scripts that hold encoded code.
