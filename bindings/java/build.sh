#!/bin/sh
# Builds papi.jar, with its native library inside. It needs a JDK (17 or later) and a C compiler.
set -eu

usage="usage: build.sh [--package] [--also-cc=COMPILER]... [OUT_DIR]

Writes papi.jar to OUT_DIR, by default the folder build beside this script.
--package adds papi-sources.jar, papi-javadoc.jar and papi.pom.
--also-cc adds a native library for that cross-compiler's processor, such as aarch64-linux-gnu-gcc.
PAPI_DIR names the prefix of the PAPI to build for. JAVA_HOME, CC and CFLAGS are honoured."

fail() {
    printf 'build.sh: %s\n' "$*" >&2
    exit 1
}

absolute() {
    (CDPATH='' cd -- "$1" && pwd)
}

here=$(absolute "$(dirname -- "$0")")
root=$(absolute "$here/../..")
package=false
out=
compilers=${CC:-cc}
for argument; do
    case $argument in
    --package) package=true ;;
    --also-cc=*) compilers="$compilers
${argument#*=}" ;;
    -h | --help) echo "$usage" && exit ;;
    -*) fail "unknown option $argument
$usage" ;;
    *) [ -z "$out" ] && out=$argument || fail "more than one OUT_DIR
$usage" ;;
    esac
done

if [ -n "${JAVA_HOME:-}" ]; then
    jdk=$JAVA_HOME
else
    javac=$(command -v javac) || fail "no javac. Install a JDK, 17 or later, or set JAVA_HOME."
    jdk=$(dirname "$(dirname "$(readlink -f "$javac")")")
fi
[ -x "$jdk/bin/javac" ] && [ -f "$jdk/include/jni.h" ] ||
    fail "$jdk has no bin/javac or no include/jni.h. Set JAVA_HOME to a JDK, 17 or later."
echo "$compilers" | while read -r cc; do
    command -v "${cc%% *}" >/dev/null || fail "no C compiler named $cc. Install one, or set CC."
done
[ -f "$here/generated/jni_glue.c" ] ||
    fail "$here/generated is missing. Build from a tree that 'papigen generate' wrote."

# The positional parameters become the flags that choose a PAPI.
set --
if [ -n "${PAPI_DIR:-}" ]; then
    [ -f "$PAPI_DIR/include/papi.h" ] ||
        fail "$PAPI_DIR/include/papi.h is missing. Set PAPI_DIR to a PAPI's prefix, or unset it."
    prefix=$(absolute "$PAPI_DIR")
    case $prefix in *[\"\\]*) fail "C cannot include from $prefix. Link to it from a plainer path." ;; esac
    set -- "-DPAPIGEN_PAPI_HEADER=\"$prefix/include/papi.h\"" "-DPAPIGEN_PAPI_PREFIX=\"$prefix\""
fi

mkdir -p -- "${out:=$here/build}"
out=$(absolute "$out")
work=$(mktemp -d "$out/.build.XXXXXX")
trap 'wait; rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
mkdir -p "$work/classes/papi" "$work/classes/META-INF" "$work/module" "$work/sources/papi" "$work/out"
cp "$root/LICENSE" "$work/classes/META-INF"
# The folders are src, generated and compat. The first two build without the third.
cp "$here"/*/papi/*.java "$work/sources/papi"
cp "$here/src/module-info.java" "$work/sources"

# Copies of one build find each other by this soname, and so share one core (see jni_load.c).
build=$({ echo "$@" && cat "$root"/c_core/*/*.[ch] "$root"/c_core/*/generated/*.[ch] "$here"/jni/* "$here/generated/jni_glue.c"; } | cksum)
soname=libpapijni-${build%% *}.so
# NativeLibrary.java picks among libpapijni.so, libpapijni-1.so and so on by their ELF headers.
count=0 suffix=
echo "$compilers" | while read -r cc; do
    # This lets the glue take in the core's reads: see PG_INLINED in c_core/counting/counters.h.
    whole=-flto=auto
    echo 'int x;' | $cc $whole -shared -fPIC -xc - -o "$work/trial.so" 2>/dev/null || whole=
    # It is never unloaded, because threads run its destructors when they end.
    # shellcheck disable=SC2086
    $cc -std=c11 -O2 $whole -fno-plt -Wall -Wextra -shared -fPIC -fvisibility=hidden ${CFLAGS:-} \
        -DPAPIGEN_API= "-DPJ_SONAME=\"$soname\"" "$@" \
        -I"$root/c_core" -I"$root/c_core/include" -I"$here/jni" -isystem "$jdk/include" -isystem "$jdk/include/linux" \
        "$root"/c_core/*/*.c "$root"/c_core/*/generated/*.c "$here"/jni/*.c "$here/generated/jni_glue.c" \
        -Wl,-soname,"$soname" -Wl,-z,nodelete -Wl,-z,noexecstack -Wl,-z,now -ldl -lpthread \
        -o "$work/classes/papi/libpapijni$suffix.so"
    count=$((count + 1))
    suffix=-$count
done &
compiler=$!

cd "$work"
quick=-J-XX:TieredStopAtLevel=1
"$jdk/bin/javac" $quick --release 8 -Xlint:-options -g -encoding UTF-8 -d classes sources/papi/*.java
"$jdk/bin/javac" $quick --release 9 -Xlint:-options --patch-module papi=classes -d module sources/module-info.java
wait $compiler || fail "the native library did not compile."

version=$(sed -n 's|.*<version>\(.*\)</version>.*|\1|p' "$here/generated/papi.pom")
printf '%s\n' "Implementation-Title: papi" "Implementation-Version: $version" \
    "Automatic-Module-Name: papi" "Enable-Native-Access: ALL-UNNAMED" >manifest
"$jdk/bin/jar" $quick --create --file out/papi.jar --manifest manifest --main-class papi.Main \
    -C classes . --release 9 -C module module-info.class

if $package; then
    "$jdk/bin/javadoc" $quick -quiet -notimestamp -Xdoclint:all -encoding UTF-8 -d javadoc \
        -windowtitle "papi $version" sources/papi/*.java
    "$jdk/bin/jar" $quick --create --file out/papi-javadoc.jar -C javadoc .
    "$jdk/bin/jar" $quick --create --file out/papi-sources.jar -C sources .
    cp "$here/generated/papi.pom" out
fi
# Renaming leaves a program that has the old jar open undisturbed.
mv -f out/* "$out"
