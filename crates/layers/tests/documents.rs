//! Documents and shortcuts that hold code.
