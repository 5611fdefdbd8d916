"""A conda channel on disk, which the real client reads."""

import hashlib
import io
import json
import tarfile


def make_channel(folder, packages):
    """`packages` gives the programs of each, as {(name, version): {program: script}}. Returns the address."""
    (folder / "noarch").mkdir(parents=True)
    records = {}
    for (name, version), programs in packages.items():
        index = {"name": name, "version": version, "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}
        files = {f"bin/{program}": f"#!/bin/sh\n{script}\n" for program, script in programs.items()}
        paths = {"paths": [{"_path": path, "path_type": "hardlink"} for path in files], "paths_version": 1}
        files |= {"info/index.json": json.dumps(index), "info/paths.json": json.dumps(paths)}
        file = folder / "noarch" / f"{name}-{version}-0.tar.bz2"
        with tarfile.open(file, "w:bz2") as archive:
            for path, text in files.items():
                member = tarfile.TarInfo(path)
                member.size, member.mode = len(text), 0o755
                archive.addfile(member, io.BytesIO(text.encode()))
        records[file.name] = index | {"sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
    (folder / "noarch/repodata.json").write_text(json.dumps({"packages": records}))
    return folder.as_uri()
