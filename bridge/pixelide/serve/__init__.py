"""An episode behind a socket."""
