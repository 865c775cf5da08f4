"""The options that settle how any file is read."""

from typing import Any, Literal

from pydantic import Field

from saddlebench import InputError, Problem


class FileProblem(Problem):
    sheet: str | None = Field(None, description="a workbook's sheet, or an array's name")
    separator: Literal["comma", "semicolon", "tab", "bar", "space"] | None = Field(None, description="between cells")
    decimal: Literal["point", "comma"] | None = Field(None, description="the decimal mark")
    skip: int | None = Field(None, ge=0, description="lines above the table")
    encoding: str | None = Field(None, description="of text that is not UTF-8, UTF-16 or Windows-1252")

    def _reading(self, *own: str) -> dict[str, Any]:
        """The arguments of a reader, among them the subclass's `own`."""
        return {name: getattr(self, name) for name in (*own, "sheet", "separator", "decimal", "skip", "encoding")}

    def _require_no_file_options(self, reading: dict[str, Any], why: str) -> None:
        for name, value in reading.items():
            if value not in (None, []):
                raise InputError(f"{why}, so leave out {name}.")
