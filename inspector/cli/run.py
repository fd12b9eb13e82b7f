"""Running a line, and watching one."""

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

Keys = Annotated[
    Path | None,
    typer.Option(
        envvar="INSPECTOR_KEYS", help="The `client` folder of `inspector keys`, if the station has keys."
    ),
]


@app.command()
def run(
    config: Annotated[Path, typer.Argument(metavar="CONFIG.toml")],
    close_job: Annotated[bool, typer.Option("--close-job", help="First close the job that is open.")] = False,
) -> None:
    """Run a line until Ctrl-C."""
    from inspector.line.config import read_config
    from inspector.line.process import start_logging
    from inspector.line.supervisor import run_line

    start_logging()
    run_line(read_config(config), close_job)


if sys.platform == "win32":

    @app.command()
    def service(config: Annotated[Path, typer.Argument(metavar="CONFIG.toml")]) -> None:
        """Run a line as a service. This is the command to give to sc.exe."""
        from inspector.line.windows_service import serve

        serve(config)


@app.command()
def watch(
    endpoint: Annotated[str, typer.Argument(help="The station's publish socket.")] = "tcp://127.0.0.1:5556",
    since: Annotated[
        int | None, typer.Option(min=0, help="Start after this seq; 0 shows every card.")
    ] = None,
    count: Annotated[int | None, typer.Option(min=1, help="End after so many verdicts.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print each verdict as a line of JSON.")] = False,
    control: Annotated[str | None, typer.Option(help="The control socket, if not the one announced.")] = None,
    keys: Keys = None,
) -> None:
    """Show a line's verdicts and state as they come."""
    from inspector.cli.watching import watch_line
    from inspector.protocol.client import Subscriber

    with Subscriber(endpoint, control, keys, since) as subscriber:
        watch_line(subscriber, endpoint, count, json)


@app.command("keys")
def make_keys(folder: Annotated[Path, typer.Argument(help="Where to write them.")]) -> None:
    """Make the CURVE keys that ZeroMQ needs beyond loopback."""
    from inspector.protocol import keys

    keys.make_keys(folder)
    print(f'In the config, under [zmq]:  keys = "{folder.absolute() / "station"}"')
    print(f"Copy {folder / 'client'} to each client, and give it with --keys.")
