#!/bin/sh
# Drives every output to its safe level after the inspector has gone, however it went. A Pi keeps the last level of a
# killed process, and a marker left on empties itself over the cloth.
#
# Each line of the file, which `edge-inspector run --safe-levels` writes, is: chip pin level
set -u

levels=${1:?usage: safe-outputs.sh FILE}
[ -f "$levels" ] || exit 0 # no output was ever claimed

drive() { # chip pin level
    if command -v pinctrl >/dev/null; then # a Pi, whichever driver was in use
        if [ "$3" = 1 ]; then pinctrl set "$2" op dh; else pinctrl set "$2" op dl; fi
        return
    fi
    if ! command -v gpiofind >/dev/null; then # libgpiod 2, which holds the line until it is told to let go
        gpioset --toggle 0 --chip "$1" "$2=$3"
        return
    fi
    # libgpiod 1, as on JetPack 6
    case $2 in
    *[!0-9]*) found=$(gpiofind "$2") && gpioset "${found% *}" "${found#* }=$3" ;;
    *) gpioset "$1" "$2=$3" ;;
    esac
}

status=0
while read -r chip pin level; do
    drive "$chip" "$pin" "$level" || {
        echo "cannot drive pin $pin to its safe level" >&2
        status=1
    }
done <"$levels"
exit $status
