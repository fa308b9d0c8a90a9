//! Executables that hold a program or an archive.
