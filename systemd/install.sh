#!/bin/bash
# Installs or upgrades the inspector on Raspberry Pi OS, JetPack 6, Debian or Ubuntu, from this checkout:
#     sudo systemd/install.sh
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
    local answer again
    read -rp "Open the console to tablets on the network? [y/N] " answer || answer=
    case $answer in [yY]*) ;; *) return ;; esac
    while true; do
        IFS= read -rsp "Console password, 8 characters or more: " password || fail "an open console needs a password"
        echo
        IFS= read -rsp "The same again: " again || fail "an open console needs a password"
        echo
        [ "${#password}" -ge 8 ] && [ "$password" = "$again" ] && return
        echo "They are too short, or they differ."
    done
}

[ "$(id -u)" = 0 ] || fail "run it with sudo"
[ "$(getconf LONG_BIT)" = 64 ] || fail "the inference runtime needs a 64-bit system"
if [ -e "$root/etc/nv_tegra_release" ]; then
    board=jetson example=jetson-frame
    extras='[gpiod]'
    packages=(gpiod gstreamer1.0-tools gstreamer1.0-plugins-base nvidia-l4t-gstreamer)
elif grep -qs "Raspberry Pi" "$root/proc/device-tree/model"; then
    board=pi example=pi-loom
    extras=
    packages=(python3-picamera2 python3-lgpio raspi-utils)
elif [ -e "$root/etc/debian_version" ]; then
    board=other example=line-scan-frame
    extras='[gpiod]'
    packages=(gpiod)
else
    fail "this needs Raspberry Pi OS, JetPack, Debian or Ubuntu"
fi

boot_config=$root/boot/firmware/config.txt
if grep -qs '^[^#]*kernel_encoder' "$etc/config.yaml" && grep -qs '^dtoverlay=rotary-encoder' "$boot_config" &&
    ! grep -q '^[^#]*steps-per-period=4' "$boot_config"; then
    fail "add steps-per-period=4 to the rotary-encoder line of /boot/firmware/config.txt, run this again, then reboot"
fi

password=''
[ -e "$etc/config.yaml" ] || ask_about_the_console

apt-get update
apt-get install -y --no-install-recommends python3-venv python3-evdev v4l-utils python3-gi gir1.2-aravis-0.8 \
    "${packages[@]}"

# picamera2 and the system's OpenCV are compiled against the system's numpy, so pip must not replace it with another
# major version. JetPack's is older than this product supports.
case $board in
pi) numpy="numpy==$(python3 -c 'import numpy; print(numpy.__version__)')" ;;
jetson) numpy='numpy>=1.24,<2' ;;
*) numpy=numpy ;;
esac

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
install -D -m 644 "$checkout/systemd/devices.rules" "$root/etc/udev/rules.d/60-edge-inspector.rules"
install -D -m 644 "$checkout/systemd/watchdog.conf" "$root/etc/systemd/system.conf.d/edge-inspector.conf"
install -D -m 644 "$checkout/systemd/sysctl.conf" "$root/etc/sysctl.d/60-edge-inspector.conf"
if [ $board = jetson ]; then
    install -D -m 644 "$checkout/systemd/jetson.conf" "$root/etc/systemd/system/edge-inspector.service.d/jetson.conf"
fi
ln -sf /opt/edge-inspector/venv/bin/edge-inspector "$root/usr/local/bin/edge-inspector"

if [ ! -e "$etc/config.yaml" ]; then
    {
        cat "$checkout/config/$example.yaml"
        [ -z "$password" ] || printf '\nconsole:\n  proxy: true\n  password_file: console-password\n'
    } >"$etc/config.yaml.new"
    if [ -n "$password" ]; then
        (umask 027 && printf '%s\n' "$password" >"$etc/console-password")
        chown root:$user "$etc/console-password"
    fi
    mv "$etc/config.yaml.new" "$etc/config.yaml"
fi

udevadm control --reload
udevadm trigger --subsystem-match=gpio --subsystem-match=usb
systemctl daemon-reexec # takes up the watchdog too
systemctl try-restart systemd-journald systemd-sysctl
if $was_running; then
    systemctl start edge-inspector || fail "upgraded, but it does not start; see journalctl -u edge-inspector"
fi
if [ -n "$password" ] || [ -e "$etc/tls" ]; then "$checkout/systemd/console-tls.sh" install; fi
if $was_running; then
    echo "Upgraded, and running again."
else
    echo "Installed. Edit /etc/edge-inspector/config.yaml, then follow the commissioning list in docs/rig.md."
fi
