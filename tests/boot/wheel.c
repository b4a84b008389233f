// SPDX-License-Identifier: GPL-2.0
// What the rotary-encoder overlay does on a Pi, for a machine with no device tree: an encoder on GPIO 5 and 6.
#include <linux/gpio/machine.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/property.h>

static struct gpiod_lookup_table pins = {
	.dev_id = "rotary-encoder",
	.table = { GPIO_LOOKUP_IDX("pinctrl-rp1", 5, NULL, 0, 0), GPIO_LOOKUP_IDX("pinctrl-rp1", 6, NULL, 1, 0), {} },
};

static const struct property_entry overlay[] = {
	PROPERTY_ENTRY_U32("rotary-encoder,steps", 1000000),
	PROPERTY_ENTRY_U32("rotary-encoder,steps-per-period", 4),
	PROPERTY_ENTRY_BOOL("rotary-encoder,rollover"),
	{},
};

static int __init add_wheel(void)
{
	struct platform_device_info wheel = { .name = "rotary-encoder", .id = PLATFORM_DEVID_NONE, .properties = overlay };

	gpiod_add_lookup_table(&pins);
	return PTR_ERR_OR_ZERO(platform_device_register_full(&wheel));
}

module_init(add_wheel);
MODULE_LICENSE("GPL");
