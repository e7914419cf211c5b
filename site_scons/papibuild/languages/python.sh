if wants python install || wants_all; then
    need python3-dev "$python" -c "import sysconfig; open(sysconfig.get_path('include') + '/Python.h')"
fi
