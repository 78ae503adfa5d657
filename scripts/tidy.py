#!/usr/bin/env python3
"""tidy.py CLANG_TIDY BUILD FILE... runs clang-tidy on C++ files, with the flags of the build in BUILD.

Most of a file's time goes on the headers, so files with the same flags are first checked as one text. Any that is
faulted there, if only for a name that another has too, is checked again alone, and only that verdict counts.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_JOINED = 20


def plain_flags(command: str) -> tuple[str, ...]:
    """Without the compiler, the files, the optimisation, or GCC's precompiled header, which clang cannot read."""
    words = shlex.split(command)[1:]
    for option in ("-o", "-c"):
        del words[words.index(option) : words.index(option) + 2]
    if "-Winvalid-pch" in words:
        del words[words.index("-Winvalid-pch") : words.index("-Winvalid-pch") + 3]
    return tuple(word for word in words if not word.startswith("-O"))


def can_join(file: Path) -> bool:
    """Its macros and pragmas would reach the files after it."""
    return not re.search(r"^\s*#\s*(?!include\b)", file.read_text(), re.MULTILINE)


def private_names(file: Path) -> set[str]:
    """Roughly, what its unnamed namespaces declare, and main. A name that is missed only costs time."""
    text = file.read_text()
    private = "".join(re.findall(r"^namespace {$(.*?)^}  // namespace$", text, re.MULTILINE | re.DOTALL))
    declared = re.findall(r"^(?!template|namespace)(?=\w).*?\b(\w+)(?:\(| =| {| final| :)", private, re.MULTILINE)
    return {*declared, *re.findall(r"^int (main)\(", text, re.MULTILINE)} - {"TEST_CASE"}


def settings_folder(file: Path) -> Path:
    return next(folder for folder in file.parents if (folder / ".clang-tidy").exists())


def join(files: list[Path]) -> list[tuple[Path, str]]:
    """Each line with its file. Not #include, since some checks look only at the main file."""
    lines: list[tuple[Path, str]] = []
    for file in files:
        included = {line for _, line in lines if line.startswith("#include")}
        lines += [(file, line) for line in file.read_text().splitlines() if line not in included]
    return lines


class Tidy:
    def __init__(self, program: str, build: Path) -> None:
        self.program, self.scratch = program, build / "tidy"
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        self.flags: dict[Path, list[tuple[str, ...]]] = defaultdict(list)
        entries = json.loads((build / "compile_commands.json").read_text())
        entries = [entry for entry in entries if entry["file"].endswith(".cpp")]
        for entry in entries:
            flags = plain_flags(entry.pop("command"))
            self.flags[Path(entry["file"])].append(flags)
            entry["arguments"] = ["c++", *flags, "-c", entry["file"]]
        (self.scratch / "compile_commands.json").write_text(json.dumps(entries))
        for folder in {folder for file in self.flags for folder in file.parents if folder.is_relative_to(ROOT)}:
            if (folder / ".clang-tidy").exists():
                shutil.copy(folder / ".clang-tidy", self.mirrored(folder / ".clang-tidy"))

    def mirrored(self, file: Path) -> Path:
        """Its place in a copy of the tree, where the same settings apply."""
        path = self.scratch / file.relative_to(ROOT)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        command = [self.program, "--quiet", "--extra-arg=-fno-caret-diagnostics", *map(str, arguments)]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)

    def groups(self, files: list[Path]) -> list[list[Path]]:
        """The longest first, so that no core is idle at the end."""
        alike: dict[object, list[list[Path]]] = defaultdict(list)
        names = {file: private_names(file) for file in files}
        for file in files:
            joins = len(self.flags[file]) == 1 and can_join(file)
            choices = alike[(settings_folder(file), self.flags[file][0]) if joins else file]
            for group in choices:
                if len(group) < MOST_JOINED and not any(names[file] & names[other] for other in group):
                    group.append(file)
                    break
            else:
                choices.append([file])
        groups = [group for choices in alike.values() for group in choices]
        return sorted(groups, key=lambda group: -sum(file.stat().st_size for file in group))

    def suspects(self, files: list[Path]) -> set[Path]:
        """Empty if they pass as one text."""
        lines = join(files)
        joined = self.mirrored(files[0])
        joined.write_text("".join(f"{line}\n" for _, line in lines))
        # One file's names would shadow another's. The build checks each file for that.
        done = self.run(joined, "--", *self.flags[files[0]][0], "-Wno-shadow")
        if done.returncode == 0:
            return set()
        faults = re.findall(rf"^{re.escape(str(joined))}:(\d+):\d+: error", done.stdout, re.MULTILINE)
        return {lines[int(number) - 1][0] for number in faults} or set(files)

    def check(self, files: list[Path]) -> bool:
        together = files
        while len(together) > 1 and (suspects := self.suspects(together)):
            together = [file for file in together if file not in suspects]
        alone = [file for file in files if len(together) < 2 or file not in together]
        verdicts = [self.run("-p", self.scratch, file) for file in alone]
        print("".join(verdict.stdout for verdict in verdicts), end="", flush=True)
        return all(verdict.returncode == 0 for verdict in verdicts)


def main() -> int:
    tidy = Tidy(sys.argv[1], Path(sys.argv[2]).resolve())
    groups = tidy.groups([Path(name).resolve() for name in sys.argv[3:]])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return 0 if all(list(pool.map(tidy.check, groups))) else 1


if __name__ == "__main__":
    sys.exit(main())
