"""`make boot-test`: builds a small Debian that runs the last release, and boots it for guest.py to work in.

    python3.11 tests/boot/host.py FOLDER

The guest has one emulated processor and no network. Its clock counts instructions, so a busy host slows the test down
without setting off the guest's watchdogs. FOLDER keeps the system with the release installed, for the next run.
"""

import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
RELEASE = "44cfb98"
SYSTEM = "linux-image-amd64 systemd-sysv udev dbus kmod"
FOR_MODULES = "linux-headers-amd64 linux-source make xz-utils"
FOR_INSTALLERS = "python3-venv python3-evdev python3-gi gir1.2-aravis-0.8 v4l-utils gpiod gstreamer1.0-tools"
LONGEST_BOOT_S = 5400
# There is no systemd or udev to talk to until the system boots.
INSTALL_RELEASE = """
mkdir /tmp/stubs; ln -s /bin/true /tmp/stubs/udevadm
printf '#!/bin/sh\\n[ "$1" != is-active ]\\n' >/tmp/stubs/systemctl; chmod +x /tmp/stubs/systemctl
touch /etc/nv_tegra_release  # the release installs only on a Pi or a Jetson
PATH=/tmp/stubs:$PATH /root/release/systemd/install.sh </dev/null
rm -r /etc/nv_tegra_release /tmp/stubs
systemctl enable edge-inspector
cd /var/lib/edge-inspector
cp /root/release/tests/detection/format-1.bundle old.bundle
edge-inspector example simulator >/tmp/simulator.yaml
edge-inspector run --config /tmp/simulator.yaml --bundle old.bundle --records . --metres 2 --fast
chown -R edge-inspector: .
"""


def run(*command, **options):
    return subprocess.run([str(part) for part in command], check=True, **options)


def inside(root, script):
    environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "HOME": "/root"}
    mounts = f"mount -t proc proc {root}/proc && mount --rbind /dev {root}/dev && mount -t sysfs sys {root}/sys"
    run("unshare", "--mount", "sh", "-c", f'{mounts} && exec chroot {root} sh -ec "$0"', script, env=environment)


def fetch_wheels(root, project):
    wheels = root / "root/wheels"
    run(sys.executable, "-m", "pip", "wheel", "-q", "-w", wheels, f"{project}[gpiod]", "numpy<2", "hatchling")
    for own in wheels.glob("fabric_inspector-*"):
        own.unlink()


def build_system(root):
    if not (root / "root/prepared").exists():
        shutil.rmtree(root, ignore_errors=True)
        packages = f"--include={SYSTEM} {FOR_MODULES} {FOR_INSTALLERS}"
        run("mmdebstrap", "--quiet", "--variant=apt", packages, "bookworm", root, "http://deb.debian.org/debian")
        shutil.copy(HERE / "wheel.c", root / "root")
        shutil.copy(HERE / "prepare.sh", root / "root")
        inside(root, "/root/prepare.sh && touch /root/prepared")
    if not (root / "root/released").exists():
        release = root / "root/release"
        release.mkdir(exist_ok=True)
        run("tar", "x", "-C", release, input=git("archive", RELEASE))
        fetch_wheels(root, release)
        inside(root, INSTALL_RELEASE + "touch /root/released")


def git(*arguments):
    return run("git", "-C", CHECKOUT, *arguments, stdout=subprocess.PIPE).stdout


def build_disk(root, disk):
    """With the working tree as it is now."""
    copy = root / "root/checkout"
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    names = git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    archive = run("tar", "c", "--null", "-T-", cwd=CHECKOUT, input=names, stdout=subprocess.PIPE).stdout
    run("tar", "x", "-C", copy, input=archive)
    fetch_wheels(root, copy)
    shutil.copy(HERE / "config.yaml", root / "etc/edge-inspector/config.yaml")
    run("mke2fs", "-q", "-F", "-t", "ext4", "-d", root, disk, "6G")


def boot(root, disk, log):
    """Until the guest goes off. Returns the last thing that it asked for."""
    (kernel,), (initrd,) = root.glob("boot/vmlinuz-*"), root.glob("boot/initrd.img-*")
    machine = "-machine q35 -cpu Nehalem -smp 1 -m 1536 -icount shift=0,sleep=off -rtc clock=vm -nic none"
    devices = "-display none -serial stdio -no-reboot -device i6300esb"
    command = ["qemu-system-x86_64", *machine.split(), *devices.split(), "-kernel", kernel, "-initrd", initrd]
    command += ["-drive", f"file={disk},format=raw,if=virtio", "-append", "root=/dev/vda rw console=ttyS0 quiet"]
    request = None
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, errors="replace"
    ) as qemu:
        patience = threading.Timer(LONGEST_BOOT_S, qemu.kill)
        patience.start()
        try:
            for line in qemu.stdout:
                print(line, end="", file=log, flush=True)
                if "boot-test: " in line:
                    request = line.partition("boot-test: ")[2].strip()
                    print(request, flush=True)
                    if request in ("cut the power", "done"):
                        return request
            return request if qemu.wait() == 0 else None
        finally:
            patience.cancel()
            qemu.kill()


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    root = folder / "root"
    build_system(root)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, (folder / "console.log").open("w") as log:
        disk = Path(scratch, "disk.img")
        build_disk(root, disk)
        # A frozen guest goes off only if its hardware watchdog resets it.
        for expected in ("cut the power", "freezing", "done"):
            if boot(root, disk, log) != expected:
                sys.exit(f"The boot test failed: see {log.name}")
    if "boot-test: FAILED" in (folder / "console.log").read_text():
        sys.exit(f"The boot test failed: see {log.name}")
    print("The boot test passed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
