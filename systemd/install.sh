#!/bin/bash
# Installs or upgrades the inspector on Raspberry Pi OS or JetPack 6, from this checkout: sudo systemd/install.sh
# A second run keeps the config, the console's password and the records.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
root=${DESTDIR:-}
home=$root/opt/edge-inspector
etc=$root/etc/edge-inspector
user=edge-inspector

fail() {
    echo "install.sh: $1" >&2
    exit 1
}

ask_about_the_console() {
    local again
    while true; do
        read -rp "Console address [127.0.0.1] (0.0.0.0 for tablets on the network): " address || address=
        address=${address:-127.0.0.1}
        python3 -c 'import ipaddress, sys; ipaddress.ip_address(sys.argv[1])' "$address" 2>/dev/null && break
        echo "That is not an IP address."
    done
    case $address in 127.* | ::1) return ;; esac
    while true; do
        IFS= read -rsp "Console password, 8 characters or more: " password || fail "that address needs a password"
        echo
        IFS= read -rsp "The same again: " again || fail "that address needs a password"
        echo
        [ "${#password}" -ge 8 ] && [ "$password" = "$again" ] && return
        echo "They are too short, or they differ."
    done
}

[ "$(id -u)" = 0 ] || fail "run it with sudo"
[ "$(getconf LONG_BIT)" = 64 ] || fail "the inference runtime needs a 64-bit system"
if [ -e "$root/etc/nv_tegra_release" ]; then
    example=jetson-frame
    extras='[gpiod]'
    packages=(gpiod gstreamer1.0-tools)
elif grep -qs "Raspberry Pi" "$root/proc/device-tree/model"; then
    example=pi-loom
    extras=
    packages=(python3-picamera2 python3-lgpio raspi-utils)
else
    fail "this is neither a Raspberry Pi nor a Jetson"
fi

address='' password=''
[ -e "$etc/config.yaml" ] || ask_about_the_console

apt-get update
apt-get install -y --no-install-recommends python3-venv python3-evdev v4l-utils "${packages[@]}"

# picamera2 and the system's OpenCV are compiled against the system's numpy, so pip must not replace it with another
# major version. JetPack's is older than this product supports.
numpy='numpy>=1.24,<2'
if [ $example = pi-loom ]; then
    numpy="numpy==$(python3 -c 'import numpy; print(numpy.__version__)')"
fi

was_running=false
if systemctl is-active --quiet edge-inspector; then was_running=true; fi

# The wheels are fetched first, so that a failed download leaves a working installation as it was.
wheels=$(mktemp -d)
trap 'rm -rf "$wheels"' EXIT
umask 022
python3 -m venv --system-site-packages "$home/venv"
"$home/venv/bin/pip" wheel --quiet --wheel-dir "$wheels" "$checkout$extras" "$numpy"
if $was_running; then systemctl stop edge-inspector; fi
offline=(install --quiet --no-index --find-links "$wheels")
"$home/venv/bin/pip" "${offline[@]}" --force-reinstall --no-deps fabric-inspector
"$home/venv/bin/pip" "${offline[@]}" "fabric-inspector$extras" "$numpy"

id $user >/dev/null 2>&1 || useradd --system --user-group --home-dir /var/lib/edge-inspector --shell /usr/sbin/nologin $user
groupadd --system --force gpio
usermod --append --groups video,gpio,input $user

install -d -m 755 "$etc" "$root/usr/local/bin"
install -d "$root/var/lib/edge-inspector"
chmod 750 "$root/var/lib/edge-inspector"
chown $user: "$root/var/lib/edge-inspector"
install -m 755 "$checkout/systemd/safe-outputs.sh" "$home/"
install -D -m 644 "$checkout/systemd/edge-inspector.service" "$root/etc/systemd/system/edge-inspector.service"
install -D -m 644 "$checkout/systemd/journald.conf" "$root/etc/systemd/journald.conf.d/edge-inspector.conf"
install -D -m 644 "$checkout/systemd/gpio.rules" "$root/etc/udev/rules.d/60-edge-inspector.rules"
ln -sf /opt/edge-inspector/venv/bin/edge-inspector "$root/usr/local/bin/edge-inspector"

if [ ! -e "$etc/config.yaml" ]; then
    {
        cat "$checkout/config/$example.yaml"
        printf '\nconsole:\n  host: "%s"\n' "$address"
        [ -z "$password" ] || echo "  password_file: console-password"
    } >"$etc/config.yaml.new"
    if [ -n "$password" ]; then
        (umask 027 && printf '%s\n' "$password" >"$etc/console-password")
        chown root:$user "$etc/console-password"
    fi
    mv "$etc/config.yaml.new" "$etc/config.yaml"
fi

udevadm control --reload
udevadm trigger --subsystem-match=gpio
systemctl daemon-reload
systemctl try-restart systemd-journald
if $was_running; then
    systemctl start edge-inspector
    echo "Upgraded, and running again."
else
    echo "Installed. Edit /etc/edge-inspector/config.yaml, then follow the commissioning list in docs/rig.md."
fi
