#!/bin/bash
# Runs once inside the new Debian, before it boots: builds the kernel modules that Debian leaves out.
set -euo pipefail

kernel=$(basename /lib/modules/*)
mkdir /tmp/modules
cd /tmp/modules
tar xf /usr/src/linux-source-*.tar.xz --wildcards --transform 's|.*/||' \
    '*/gpio/gpio-sim.c' '*/gpio/gpiolib.h' '*/irq/irq_sim.c' '*/misc/rotary_encoder.c'
cp /root/wheel.c .
# irq_sim is meant to be built in, and so calls a function that modules cannot.
sed -i 's/handle_simple_irq(irq_to_desc(irqnum))/generic_handle_irq(irqnum)/' irq_sim.c
printf '#include <linux/module.h>\nMODULE_LICENSE("GPL");\n' >>irq_sim.c
echo 'obj-m := irq_sim.o gpio-sim.o rotary_encoder.o wheel.o' >Kbuild
make -s -C "/lib/modules/$kernel/build" M="$PWD" modules
install -D -t "/lib/modules/$kernel/extra" ./*.ko
depmod "$kernel"
rm -r /tmp/modules /usr/src/linux-source-*.tar.xz

# Two simulated chips, so that the header is not chip 0, as on a recent Pi 5.
cat >/usr/local/sbin/plug-in <<'END'
#!/bin/sh
set -e
modprobe vivid node_types=0x1 num_inputs=1 input_types=0
modprobe gpio-sim
mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
for label in other pinctrl-rp1; do
    mkdir -p /sys/kernel/config/gpio-sim/$label/bank
    echo 28 >/sys/kernel/config/gpio-sim/$label/bank/num_lines
    printf $label >/sys/kernel/config/gpio-sim/$label/bank/label
    echo 1 >/sys/kernel/config/gpio-sim/$label/live
done
modprobe -a evdev rotary_encoder wheel i6300esb
udevadm settle
END
chmod +x /usr/local/sbin/plug-in
cat >/etc/systemd/system/plug-in.service <<'END'
[Unit]
Before=edge-inspector.service boot-test.service
[Service]
Type=oneshot
ExecStart=/usr/local/sbin/plug-in
StandardOutput=journal+console
[Install]
WantedBy=multi-user.target
END
cat >/etc/systemd/system/boot-test.service <<'END'
[Service]
ExecStart=/usr/bin/python3 -u /root/checkout/tests/boot/guest.py
StandardOutput=file:/dev/ttyS0
[Install]
WantedBy=multi-user.target
END
systemctl enable plug-in boot-test
systemctl mask serial-getty@ttyS0 getty@tty1 apt-daily.timer apt-daily-upgrade.timer

# The guest has no network. pip finds its wheels in a folder, and apt finds its packages installed.
printf '[global]\nno-index = yes\nfind-links = /root/wheels\n' >/etc/pip.conf
: >/etc/apt/sources.list
