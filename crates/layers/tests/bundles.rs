//! Programs that are bundled with their runtime.
