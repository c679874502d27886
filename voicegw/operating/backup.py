"""One private archive of an agent, taken while it runs, and the way back from it."""

import gzip
import os
import shutil
import tarfile
import tempfile
import zlib
from pathlib import Path, PurePosixPath

from voicegw.config import Config
from voicegw.errors import ConfigError, InputError
from voicegw.operating.snapshots import snapshots_of
from voicegw.speak.script_files import is_script, programs_in
from voicegw.storage.lock import lock_data

_SCRIPTS, _PRONUNCIATIONS = "tts", "pronunciations.txt"
# What lived outside data_dir. An archive does not get to say where on a machine files are written.
_OUTSIDE = "restored"


def back_up(config: Config, archive: Path) -> list[str]:
    """Returns what the archive holds. It appears whole or not at all, and holds no `.env`."""
    if archive.exists():
        raise ConfigError(f"{archive} exists already", fix="Name a new file.")
    if not archive.parent.is_dir():
        raise ConfigError(f"there is no folder {archive.parent}")
    snapshots = snapshots_of(config)
    with tempfile.TemporaryDirectory(dir=archive.parent, prefix=".voicegw-backup-") as scratch:
        snapshot, draft = Path(scratch, snapshots.file_name), Path(scratch, "archive")
        snapshots.take(snapshot)
        contents = {snapshot.name: snapshot} | _files(config)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with tarfile.open(fileobj=file, mode="w:gz", compresslevel=3, dereference=True) as tar:
                for name, path in contents.items():
                    tar.add(path, name)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(archive)
    return list(contents)


def restore(config: Config, archive: Path, *, replace: bool) -> list[Path]:
    """Changes nothing unless the whole archive is sound. Returns the files that the operator may want to put back."""
    snapshots = snapshots_of(config)
    config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (
        lock_data(config.data_dir, fix="Stop it first."),
        tempfile.TemporaryDirectory(dir=config.data_dir, prefix=".restoring-") as scratch,
    ):
        names = _unpack(archive, unpacked := Path(scratch))
        if snapshots.file_name not in names:
            fix = "A backup goes back into the kind of database that it came from; see database_url."
            raise InputError(f"{archive} holds no {snapshots.file_name}", fix=fix)
        if not replace and snapshots.has_data():
            raise ConfigError("this agent has a database already", fix="Back it up if it matters, and add --force.")
        snapshots.put_back(unpacked / snapshots.file_name)
        for name in names:
            if target := _home_of(name, config):
                target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                shutil.move(unpacked / name, target)
    return [config.data_dir / name for name in names if name.startswith(f"{_OUTSIDE}/")]


def _files(config: Config) -> dict[str, Path]:
    """By their names in the archive."""
    own_scripts = config.data_dir / _SCRIPTS
    files = {str(path.relative_to(config.data_dir)): path for path in sorted(own_scripts.rglob("*"))}
    is_inside = config.pronunciations_path.is_relative_to(config.data_dir)
    files[_PRONUNCIATIONS if is_inside else f"{_OUTSIDE}/{_PRONUNCIATIONS}"] = config.pronunciations_path
    files[f"{_OUTSIDE}/config.yaml"] = config.path
    commands = {f"tts-{name}": options.command for name, options in config.tts.providers.items()}
    commands |= {f"stt-{name}": options.command for name, options in config.stt.providers.items()}
    for provider, command in commands.items():
        for script in programs_in(command or "", config.path.parent).values():
            if is_script(script) and not script.is_relative_to(own_scripts):
                files[f"{_OUTSIDE}/{provider}/{script.name}"] = script
    return {name: path for name, path in files.items() if path.is_file()}


def _home_of(name: str, config: Config) -> Path | None:
    if name == _PRONUNCIATIONS:
        return config.pronunciations_path
    return config.data_dir / name if name.startswith((f"{_SCRIPTS}/", f"{_OUTSIDE}/")) else None


def _unpack(archive: Path, folder: Path) -> list[str]:
    """Takes plain files only, and only into `folder`."""
    names = []
    try:
        with tarfile.open(archive, "r:gz") as tar:
            for member in tar:
                name = PurePosixPath(member.name)
                if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
                    raise InputError(f"{archive} is not a voicegw backup: it holds a link or an outside path")
                if content := tar.extractfile(member):
                    (target := folder / name).parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
                    target.chmod(0o700 if member.mode & 0o100 else 0o600)
                    names.append(str(name))
            while tar.fileobj and tar.fileobj.read(2**16):  # gzip checks its checksum only at the very end
                pass
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{archive} is damaged, or is not a voicegw backup") from None
    return names
