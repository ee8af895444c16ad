"""handeye ground"""

from pathlib import Path
from typing import Annotated

import typer

from handeye.cli import options
from handeye.cli.options import option

ABSENT = 3  # the exit status of a refusal, which is no error


def command(
    context: typer.Context,
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="A screenshot or photo.", show_default=False)],
    description: Annotated[str, typer.Argument(metavar="DESCRIPTION", help="What to find.", show_default=False)],
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    dialect: options.Dialect = None,
    context_tokens: options.ContextTokens = None,
    relay_dir: options.RelayDir = None,
    zoom: options.Zoom = None,
    out: Annotated[Path | None, option("Output", "Write the image with the point marked.", metavar="FILE")] = None,
    config: options.Config = None,
    as_json: options.Json = False,
) -> None:
    """Find something in an image. Prints its x and y in pixels, or exits with 3 if it is absent."""
    from handeye.assembly.grounding import ground_async
    from handeye.cli.output import command_output, until_stopped

    with command_output(as_json) as output:
        if out:
            _check_picture(out, image)
        settings = options.given(context, "image", "description", "out", "as_json")
        found = until_stopped(ground_async(image, description, **settings))
        if out:
            found.annotated().save(out)
        fields = {
            "found": bool(found),
            "pixel": found.pixel,
            "size": found.image.size,
            "window": found.window,
            "picture": str(out.resolve()) if out else None,
            "model_calls": len(found.calls),
        }
        output.result(fields, "{} {}".format(*found.pixel) if found.pixel else "Not found.")
    raise typer.Exit(0 if found else ABSENT)


def _check_picture(out: Path, image: Path) -> None:
    """Before the model is asked, so that its answer is not lost."""
    from handeye.core.errors import SetupError

    if out.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise SetupError(f"The picture's name must end in .png or .jpg, which {out} does not.")
    if not out.parent.is_dir():
        raise SetupError(f"The folder {out.parent} does not exist.")
    if out.exists() and image.exists() and out.samefile(image):
        raise SetupError(f"The picture would replace the image {image}. Give --out another name.")
