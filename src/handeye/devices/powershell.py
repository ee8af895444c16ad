"""Commands on Windows."""

_BEFORE = "[Console]::OutputEncoding = [Text.Encoding]::UTF8"
# By itself, PowerShell turns every program's failure into the status 1.
_AFTER = "if (-not $?) { exit $(if ($LASTEXITCODE) { $LASTEXITCODE } else { 1 }) }"


def powershell(command: str, *, variables: str = "") -> list[str]:
    """The environment's variables that fit the pattern `variables` can be read as `$NAME`, as in other shells."""
    named = [f"Get-Item env:{variables} | ForEach-Object {{ Set-Variable $_.Name $_.Value }}"] if variables else []
    return ["powershell", "-NoProfile", "-NonInteractive", "-Command", "\n".join([_BEFORE, *named, command, _AFTER])]
