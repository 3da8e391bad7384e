//! Python bindings: converts arguments, results and errors.
