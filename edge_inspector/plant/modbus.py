"""A Modbus TCP server. pymodbus reads and answers the requests; the connections are kept here, to know who asks."""

import asyncio
import logging
import socket
import struct
import time
from contextlib import closing, suppress
from ipaddress import ip_address
from typing import Any

from pymodbus.constants import ExcCodes
from pymodbus.exceptions import ModbusException
from pymodbus.framer import FramerSocket
from pymodbus.pdu import DecodePDU, ExceptionResponse, ModbusPDU

from edge_inspector.errors import InputError
from edge_inspector.line.client import LineUnavailable
from edge_inspector.plant.registers import COMMANDS, Registers
from edge_inspector.settings.modbus import ModbusSettings

log = logging.getLogger(__name__)

MOST_CONNECTIONS = 32
_GRADE_EVERY_S = 0.5
_HEADER = struct.Struct(">HHHB")  # transaction, protocol, length, unit
_LONGEST_REQUEST = 254
_READ_HOLDING, _READ_INPUT, _WRITE_ONE, _WRITE_MANY = 3, 4, 6, 16


class ModbusServer:
    def __init__(self, settings: ModbusSettings, registers: Registers, listener: socket.socket) -> None:
        self._settings, self._registers, self._listener = settings, registers, listener
        self._framer = FramerSocket(DecodePDU(is_server=True))
        self._heard_s: dict[asyncio.StreamWriter, float] = {}

    def run(self) -> None:
        """Until the process ends."""
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        self._commanding = asyncio.Lock()
        async with await asyncio.start_server(self._talk, sock=self._listener):
            trouble = None
            while True:
                start_s = time.monotonic()
                try:
                    await asyncio.to_thread(self._registers.refresh)
                    trouble = None
                except Exception as error:  # the line's state is still worth serving
                    if trouble != (trouble := str(error)):
                        log.warning("Modbus cannot read the grade: %s", error)
                await asyncio.sleep(max(_GRADE_EVERY_S, 20 * (time.monotonic() - start_s)))

    async def _talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A PLC that lost power never closes its connection, so the one that has been silent longest makes room.
        if len(self._heard_s) >= MOST_CONNECTIONS:
            silent = min(self._heard_s, key=self._heard_s.__getitem__)
            del self._heard_s[silent]
            silent.transport.abort()
        self._heard_s[writer] = 0.0
        try:
            with closing(writer), suppress(OSError, asyncio.IncompleteReadError):
                client = _Client(
                    self._settings, self._registers, writer.get_extra_info("peername")[0], self._commanding
                )
                while True:
                    transaction, protocol, length, unit = _HEADER.unpack(await reader.readexactly(_HEADER.size))
                    if protocol or not 2 <= length <= _LONGEST_REQUEST:
                        return
                    answer = await self._answer(await reader.readexactly(length - 1), client)
                    answer.transaction_id, answer.dev_id = transaction, unit
                    writer.write(self._framer.buildFrame(answer))
                    await writer.drain()
                    self._heard_s[writer] = time.monotonic()
        finally:
            self._heard_s.pop(writer, None)

    async def _answer(self, request: bytes, client: Any) -> ModbusPDU:
        if request[0] not in (_READ_HOLDING, _READ_INPUT, _WRITE_ONE, _WRITE_MANY):
            return ExceptionResponse(request[0], ExcCodes.ILLEGAL_FUNCTION)
        try:
            return await self._framer.decoder.decode(request).datastore_update(client, 0)
        except ModbusException:
            return ExceptionResponse(request[0], ExcCodes.ILLEGAL_VALUE)


class _Client:
    """The registers as one connection may use them, in the shape of pymodbus's datastore."""

    def __init__(self, settings: ModbusSettings, registers: Registers, peer: str, commanding: asyncio.Lock) -> None:
        address = ip_address(peer)
        self._address = getattr(address, "ipv4_mapped", None) or address
        self._allowed = settings.allow if any(self._address in network for network in settings.allow_from) else ()
        self._registers, self._commanding = registers, commanding
        self._written = dict.fromkeys(COMMANDS, 0)
        self._refusal: str | None = None

    async def async_getValues(self, _unit: int, function: int, address: int, count: int = 1) -> list[int] | ExcCodes:
        addresses = range(address, address + count)
        if function != _READ_INPUT and all(one in COMMANDS for one in addresses):
            return [self._written[one] for one in addresses]
        values = await asyncio.to_thread(self._registers.read)
        return values[address : addresses.stop] if addresses.stop <= len(values) else ExcCodes.ILLEGAL_ADDRESS

    async def async_setValues(self, _unit: int, _function: int, address: int, values: list[int]) -> ExcCodes | None:
        writes = dict(enumerate(values, start=address))
        if not writes.keys() <= COMMANDS.keys():
            return ExcCodes.ILLEGAL_ADDRESS
        if not self._allowed or any(value and COMMANDS[one] not in self._allowed for one, value in writes.items()):
            return self._refuse("modbus.allow and allow_from do not permit it", ExcCodes.ILLEGAL_FUNCTION)
        try:
            async with self._commanding:
                for one, value in writes.items():
                    await asyncio.to_thread(self._registers.command, COMMANDS[one], value)
        except InputError as refusal:
            return self._refuse(str(refusal), ExcCodes.ILLEGAL_VALUE)
        except LineUnavailable as trouble:
            return self._refuse(str(trouble), ExcCodes.DEVICE_FAILURE)
        self._written |= writes
        return None

    def _refuse(self, reason: str, code: ExcCodes) -> ExcCodes:
        if reason != self._refusal:  # a PLC asks again many times a second
            log.warning("Modbus refused a write from %s: %s", self._address, reason)
        self._refusal = reason
        return code
