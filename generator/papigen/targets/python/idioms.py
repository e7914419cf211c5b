"""The hand-written names of the Python package."""

# papi.<name> comes from this module of bindings/python/papi, in place of any generated name.
# A handle's class subclasses the generated one of papi._papi, under the decorator _papi.idiom.
IDIOMS = {
    "Counts": "_measure",
    "EventSet": "_eventset",
    "PapiError": "_errors",
    "Profiler": "_profiler",
    "Recorder": "_recorder",
    "Region": "_recorder",
    "Report": "_report",
    "available": "_availability",
    "events": "_events",
    "measure": "_measure",
}
