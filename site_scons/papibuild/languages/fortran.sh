# Without a compiler, the module is still installed as source.
if wants fortran || wants_all default; then need gfortran command -v "${FC:-gfortran}"; fi
