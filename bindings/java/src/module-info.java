/** Hardware and software performance counters, through PAPI. */
module papi {
    exports papi;
}
