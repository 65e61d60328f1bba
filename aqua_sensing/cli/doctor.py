"""`aqua doctor`."""

import dataclasses
import json

import typer

from aqua_sensing.cli import options


def doctor(as_json: options.Json = False) -> None:
    """Say what is installed, what is missing and how to get it."""
    from aqua_sensing.launching.doctor import examine

    findings = list(examine())
    ready = all(finding.ok for finding in findings if finding.required)
    if as_json:
        checks = [dataclasses.asdict(finding) for finding in findings]
        typer.echo(json.dumps({"ready": ready, "checks": checks}, indent=2))
    else:
        for finding in findings:
            mark = "ok" if finding.ok else "MISSING" if finding.required else "optional"
            typer.echo(f"{mark:9}{finding.name:26}{finding.detail}")
            if finding.fix:
                typer.echo(f"{'':35}-> {finding.fix}")
        verdict = "Ready to analyse recordings. Try: aqua demo"
        typer.echo(f"\n{verdict if ready else 'Not ready: put right what is MISSING.'}")
    if not ready:
        raise typer.Exit(1)
