if wants go || wants_all; then need golang-go command -v go; fi
