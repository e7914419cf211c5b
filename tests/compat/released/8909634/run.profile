papigen-profile	2
event	perf::MINOR-FAULTS	7	0
event	perf::PAGE-FAULTS	10	0
module	/tmp/sample3w46z6m0/pages.so	fdc704e44ad57f543c39eaae1c89eba68b1d1c14	4096	525	4096
module	/lib/x86_64-linux-gnu/libffi.so.8	4b5ef0d8f602b880c279f15ed3b07bf6686ea09b	8192	22825	8192
module	/tmp/sample3w46z6m0/write_files.py		0	0	0
module	/tmp/sample3w46z6m0/papi/_profiler.py		0	0	0
frame	0	4570	touch_pages		0	0	0
frame	1	28537			0	0	0
frame	2	0	<module>	/tmp/sample3w46z6m0/write_files.py	37	1	0
frame	0	4570	touch_pages	/tmp/sample3w46z6m0/pages.c	22	10	0
frame	2	0	<module>	/tmp/sample3w46z6m0/write_files.py	41	1	0
frame	3	0	Profiler.__exit__	/tmp/sample3w46z6m0/papi/_profiler.py	115	113	0
frame	2	0	<module>	/tmp/sample3w46z6m0/write_files.py	40	1	0
call	1		2	0
call	1	0	1	0
call	1	1	0	200
call	0		4	0
call	0	3	1	0
call	0	4	3	249
call	0		6	0
call	0	6	5	0
call	0	7	1	0
call	0	8	3	36
warning	Native code has no source lines, because addr2line is not on the PATH. Install binutils.
end
