"""What every kind of plugin shares: a name, and parameters that are checked and frozen."""

from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, PrivateAttr, ValidationInfo, field_validator

from .._base.libraries import own_packages
from .._base.sources import digest_file, note_imports


class Plugin(BaseModel):
    """Annotated class attributes are the parameters. One typed `Path` is a file that the plugin reads."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()

    _file_digests: dict[Path, str] = PrivateAttr(default_factory=dict)

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in vars(cls):
            cls.name, cls.aliases = cls.__name__, ()
        if (package := cls.__module__.partition(".")[0]) not in ("abc", "pydantic", "types"):
            own_packages.add(package)
        note_imports()

    @field_validator("*")
    @classmethod
    def _locate_file(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, Path):
            return value
        path = Path((info.context or {}).get("folder", "")) / value.expanduser()
        if not path.is_file():
            raise ValueError(f"{path} is a folder, not a file" if path.is_dir() else f"there is no file {path}")
        return path

    def model_post_init(self, context: Any, /) -> None:
        # Taken when the files are read: a later edit must not lend its digest to the old content.
        self._file_digests = {value: digest_file(value) for _, value in self if isinstance(value, Path)}


def file_digests(plugin: Plugin) -> dict[Path, str]:
    """The content of each file among the parameters, as it was when the plugin was made."""
    return plugin._file_digests
