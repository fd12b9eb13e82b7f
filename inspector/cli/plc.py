"""`inspector plc`: a dry run with a simulated PLC. `inspector certificates`: what OPC UA needs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from inspector.errors import InputError

if TYPE_CHECKING:
    from inspector.line.config import LineConfig
    from inspector.protocol.registers import ToPlc
    from inspector.simulator.plc import Outcome
    from inspector.simulator.plc_link import Link

app = typer.Typer()

THIS_MACHINE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@app.command()
def plc(
    config: Annotated[Path, typer.Argument(help="The config of a line that is running.")],
    cards: Annotated[
        int | None, typer.Option(min=1, help="How many. By default, to the list's end or Ctrl-C.")
    ] = None,
    rate: Annotated[float, typer.Option(min=0, help="Triggers a second; 0 is as fast as they go.")] = 6,
    expected: Annotated[
        Path | None, typer.Option(help="A list of numbers to send with the triggers, in order.")
    ] = None,
    timeout_ms: Annotated[float, typer.Option(min=1, help="Eject a card with no result by then.")] = 1000,
    show: Annotated[bool, typer.Option("--show", help="Only print the registers, and write none.")] = False,
    certificates: Annotated[
        Path | None, typer.Option(help="For OPC UA, the `client` folder, if it is not beside the station's.")
    ] = None,
) -> None:
    """Play the PLC, for a dry run. Its cards use records, and it takes a real PLC's results."""
    from inspector.jobs.lists import read_records
    from inspector.line.config import read_config
    from inspector.simulator.plc import Plc

    line = read_config(config)
    link = link_to(line, certificates)
    triggered = line.camera.trigger == "software"
    if expected and not triggered:
        raise InputError('--expected needs a camera with trigger = "software"')
    numbers: Iterable[str] = read_records(expected).numbers if expected else repeat("")

    with Plc(link) as simulated:
        if show:
            (_print_registers if line.modbus else _print_variables)(simulated.read())
            return
        shown = simulated.link()
        if cards is None and not expected and shown.job_records:
            cards = max(0, shown.job_records - shown.next_record + 1) + shown.results_waiting * (
                not triggered
            )
        if cards == 0:
            raise InputError("the job's list is finished; load another job, or give --cards")
        outcomes = simulated.run(numbers, rate, timeout_ms / 1000) if triggered else simulated.watch()
        _print_outcomes(islice(outcomes, cards))
        simulated.void_ejected()
        if simulated.voided:
            print(f"Voided the passes of ejected cards: seq {', '.join(map(str, simulated.voided))}")
        if (shown := simulated.read()).stop_cause:
            print(f"The station is stopped: {shown.message}")


@app.command("certificates")
def make_certificates(
    folder: Annotated[Path, typer.Argument(help="Where to write them.")],
    host: Annotated[
        list[str] | None, typer.Option(help="A name or address of the station, besides this machine's own.")
    ] = None,
) -> None:
    """Make the certificates that OPC UA needs beyond loopback."""
    from inspector.protocol import certificates

    certificates.make_certificates(folder, host or [])
    station = folder.absolute() / "station"
    print(f'In the config, under [opcua]:  certificates = "{station.as_posix()}"')
    print(f"Have the PLC trust {station / 'station.der'}.")
    print(f"Put its own certificate in {station / 'trusted'}, or give it the one in {folder / 'client'}.")


def link_to(line: "LineConfig", certificates: Path | None = None) -> "Link":
    """To the gateway that takes the PLC's writes."""
    from inspector.line.opcua.settings import OpcUaSettings

    if not (settings := line.modbus or line.opcua):
        raise InputError(f"{line.path} has no [modbus] or [opcua] table")
    host = settings.host.strip("[]")
    host = THIS_MACHINE.get(host, host)
    if isinstance(settings, OpcUaSettings):
        from inspector.simulator.opcua_link import OpcUaLink

        beside = settings.certificates and settings.certificates.parent / "client"
        return OpcUaLink(settings.url(host), certificates or beside)
    from inspector.simulator.modbus_link import ModbusLink

    if not settings.allows(host):
        raise InputError(f'{line.path}: add "{host}" to `allow` in [modbus] to connect from this machine')
    return ModbusLink(host, settings.port, settings.orders)


def _print_outcomes(outcomes: Iterator["Outcome"]) -> None:
    reasons: Counter[str] = Counter()
    print(f"{'tag':>5} {'seq':>7} {'ms':>6}  {'gate':<5}  {'reason':<12}  read")
    with suppress(KeyboardInterrupt):
        for card in outcomes:
            reasons[card.reason] += 1
            tag, ms = (
                "" if card.tag is None else card.tag,
                f"{card.latency_ms:.1f}" if card.latency_ms else "",
            )
            gate, detail = "pass" if card.passed else "EJECT", card.read or card.message
            print(f"{tag:>5} {card.seq or '':>7} {ms:>6}  {gate:<5}  {card.reason:<12}  {detail}", flush=True)
    counts = "".join(f", {count} {reason}" for reason, count in reasons.most_common())
    print(f"{reasons.total()} cards{counts}")


def _print_registers(shown: "ToPlc") -> None:
    from inspector.protocol.registers import Signal

    for name, address, _ in shown.registers().values():
        names = f"  {Signal(shown.signals).name or ''}".lower() if name == "signals" else ""
        print(f"{address}  {name:<16}  {getattr(shown, name)}{names}")


def _print_variables(shown: "ToPlc") -> None:
    from inspector.protocol.nodes import to_values

    for variable, value in to_values(shown).items():
        print(f"{variable.name:<16}  {value}")
