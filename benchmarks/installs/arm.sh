#!/bin/bash
# Installs a wheel as a Raspberry Pi would, under qemu-user: Debian's arm64 Python, numpy and pip, in FOLDER.
# Leaves FOLDER/python to run it with. The host is left as it is.
set -euo pipefail
case $#:${4:-} in
    4:pi4) cpu=cortex-a72 part=0xd08 features='fp asimd crc32 cpuid' ;;
    4:pi5) cpu=cortex-a76 part=0xd0b features='fp asimd crc32 atomics fphp asimdhp cpuid asimdrdm asimddp' ;;
    *) echo "usage: arm.sh WHEEL FOLDER bookworm|trixie pi4|pi5" >&2 && exit 2 ;;
esac
wheel=$(realpath "$1") folder=$(realpath -m "$2") release=$3
root=$folder/root state=$folder/apt

mkdir -p "$root" "$state"/{lists,cache/archives}/partial
touch "$state/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian $release main" >"$state/sources.list"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state/cache" -o Debug::NoLocking=1)
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends --yes python3-venv python3-numpy libstdc++6
for package in "$state"/cache/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
# Installing the packages would make these links.
[ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
(cd "$root/usr/lib/aarch64-linux-gnu" && ln -sf blas/libblas.so.3 lapack/liblapack.so.3 .)

# LiteRT picks its kernels by this file, and crashes on the host's x86 one, which qemu 7 passes through.
mkdir -p "$root/proc"
for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf 'processor : %s\nFeatures : %s\nCPU implementer : 0x41\nCPU architecture: 8\nCPU variant : 0x0\n' "$core" "$features"
    printf 'CPU part : %s\nCPU revision : 1\n\n' "$part"
done >"$root/proc/cpuinfo"

qemu=(qemu-aarch64 -cpu "$cpu" -L "$root")
"${qemu[@]}" "$root/usr/bin/python3" -m venv --without-pip --system-site-packages "$folder/venv"
printf '#!/bin/bash\nexec %s "$@"\n' "$(printf '%q ' "${qemu[@]}" "$folder/venv/bin/python")" >"$folder/python"
chmod +x "$folder/python"

numpy=$("$folder/python" -c 'import numpy; print(numpy.__version__)')
pip=$(echo "$root"/usr/share/python-wheels/pip-*.whl)/pip
"$folder/python" "$pip" install --quiet --no-compile --only-binary :all: "$wheel" "numpy==$numpy"
"$folder/python" -c 'import numpy, sys; assert not numpy.__file__.startswith(sys.prefix), "pip replaced numpy"'
