"""`aqua settings`."""

import json
from typing import Annotated

import typer

from aqua_sensing.core.errors import AquaError


def settings(
    schema: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Print the JSON Schema of site, settings or deployment."),
    ] = None,
) -> None:
    """List every key of site.yaml and of the settings files."""
    from aqua_sensing.settings import reference

    if schema is None:
        typer.echo(reference.reference_page(), nl=False)
    elif schema in reference.FILES:
        typer.echo(json.dumps(reference.schema(schema), indent=2))
    else:
        raise AquaError(f"there is no schema '{schema}'; choose {', '.join(reference.FILES)}")
