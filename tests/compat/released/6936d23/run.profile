papigen-profile	1
event	perf::MINOR-FAULTS	7	0
event	perf::PAGE-FAULTS	10	0
module	/tmp/sample6cswknfk/pages.so	7317e1a53beadcac758bbbbeae55c484c32d68ee	4096	525	4096
sample	0	0	4570	285	touch_pages	/tmp/sample6cswknfk/pages.c	22
sample	1	0	4570	200	touch_pages		0
warning	Native code has no source lines, because addr2line is not on the PATH. Install binutils.
end
