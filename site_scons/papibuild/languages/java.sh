# install leaves papi.jar out where there is no JDK.
if wants java jmh || wants_all; then
    need default-jdk-headless command -v "${JAVA_HOME:+$JAVA_HOME/bin/}javac"
fi
