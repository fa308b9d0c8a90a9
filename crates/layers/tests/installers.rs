//! Installers, cabinets and disc images.
