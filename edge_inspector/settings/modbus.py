"""The `modbus` section: a server for PLCs, which is off unless the section is there."""

from ipaddress import IPv4Address
from typing import Any, Literal

from pydantic import Field, IPvAnyAddress, IPvAnyNetwork, field_validator, model_validator

from edge_inspector.settings.section import Section

Command = Literal["acknowledge", "end_roll", "choose_style"]


class ModbusSettings(Section):
    port: int = Field(ge=1, le=65535)
    host: IPvAnyAddress = IPv4Address("127.0.0.1")
    allow: tuple[Command, ...] = ()
    allow_from: tuple[IPvAnyNetwork, ...] = ()  # addresses or networks
    styles: tuple[str, ...] = Field(default=(), max_length=1000)  # their numbers start at 1

    @field_validator("host", mode="before")
    @classmethod
    def _accept_localhost(cls, host: Any) -> Any:
        return "127.0.0.1" if host == "localhost" else host

    @model_validator(mode="after")
    def _check(self) -> "ModbusSettings":
        if self.allow and not self.allow_from:
            raise ValueError("Modbus has no passwords, so allow needs allow_from: list the PLC's address")
        if "choose_style" in self.allow and not self.styles:
            raise ValueError("choose_style needs styles: list their names, and the PLC chooses by place in the list")
        return self
