"""Generates bindings from PAPI's papi.h.

The `papigen` command is the public interface. The modules here are private to it.
"""

__version__ = "0.1.0"
