"""The build of this repository. Only `graph` knows SCons; the rest is plain Python."""
