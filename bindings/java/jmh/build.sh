#!/bin/sh
# Builds papi-jmh.jar and papi-jmh.pom beside a papi.jar. Maven fetches JMH, unless JMH_CLASSPATH has it.
set -eu

here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
out=${1:-$here/../build}
if [ $# -gt 1 ] || [ ! -f "$out/papi.jar" ]; then
    echo "usage: build.sh [DIR], where DIR holds the papi.jar that ../build.sh wrote" >&2
    exit 1
fi
out=$(CDPATH='' cd -- "$out" && pwd)
tools=${JAVA_HOME:+$JAVA_HOME/bin/}
work=$(mktemp -d "$out/.build.XXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd "$work"

if [ -z "${JMH_CLASSPATH:-}" ]; then
    mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:2.8:copy \
        -Dartifact=org.openjdk.jmh:jmh-core:1.37 -DoutputDirectory=jmh
    JMH_CLASSPATH="jmh/*"
fi
mkdir -p classes/META-INF
cp "$here/../../../LICENSE" classes/META-INF
echo "Automatic-Module-Name: papi.jmh" >manifest
"${tools}javac" --release 8 -Xlint:-options -proc:none -g -encoding UTF-8 \
    -cp "../papi.jar:$JMH_CLASSPATH" -d classes "$here"/papi/jmh/*.java
"${tools}jar" --create --file papi-jmh.jar --manifest manifest -C classes .
cp "$here/../generated/papi-jmh.pom" .
mv -f papi-jmh.jar papi-jmh.pom "$out"
