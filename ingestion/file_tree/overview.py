"""A first overview of a project, from its README and manifests. It quotes, and guesses nothing."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from contexts.content import first_few, shorten

_LISTED = 15
_MANIFESTS = 8
_README_CHARACTERS = 20_000
_README = re.compile(r"readme(?:\.(?:md|markdown|rst|txt|adoc|rdoc))?", re.IGNORECASE)
_DECORATION = re.compile(
    r"\[?!\[[^\]\n]*\][(\[][^)\]\n]*[)\]](?:\][(\[][^)\]\n]*[)\]])?|<[^<>]*>|\|[\w-]+\|"
)
_LINK = re.compile(r"\[([^\]\n]{1,200})\]\([^)\n]{1,500}\)|`([^`\n]{1,200})`_\b")
_FIELD = re.compile(r":\w[\w ]*:|\[.*\]: ")
_ABOUT = re.compile(r"\W*(?:what|about|overview|intro|why)", re.I)
_ASIDE = re.compile(r"sponsor|donat|collective|fund|enterprise|backers|contents|licen[sc]e", re.I)
_LANGUAGES = {
    extension: language
    for language, extensions in {
        "Python": "py", "JavaScript": "js jsx mjs cjs", "TypeScript": "ts tsx", "Go": "go",
        "Rust": "rs", "Java": "java", "Kotlin": "kt", "C": "c", "C++": "cc cpp cxx", "C#": "cs",
        "Ruby": "rb", "PHP": "php", "Swift": "swift", "Scala": "scala", "Dart": "dart",
        "Elixir": "ex exs", "Vue": "vue", "Svelte": "svelte", "Shell": "sh", "Terraform": "tf",
    }.items()
    for extension in extensions.split()
}  # fmt: skip


class Manifest(NamedTuple):
    name: object = None
    description: object = None
    dependencies: Iterable[str] = ()
    commands: Iterable[str] = ()


def _package_json(text: str) -> Manifest:
    data = json.loads(text)
    needs = [*data.get("dependencies", data.get("require", ())), *data.get("devDependencies", ())]
    return Manifest(data.get("name"), data.get("description"), needs, data.get("scripts", ()))


def _requirement_names(lines: Iterable[str]) -> list[str]:
    return [name[0] for line in lines if (name := re.match(r"\w[\w.-]*+(?![:+])", line.strip()))]


def _pyproject(text: str) -> Manifest:
    data = tomllib.loads(text)
    project = data.get("project") or data.get("tool", {}).get("poetry", {})
    needs = _requirement_names(project.get("dependencies", ()))
    return Manifest(
        project.get("name"), project.get("description"), needs, project.get("scripts", ())
    )


def _cargo(text: str) -> Manifest:
    data = tomllib.loads(text)
    package = data.get("package", {})
    needs = data.get("dependencies") or data.get("workspace", {}).get("dependencies", ())
    return Manifest(package.get("name"), package.get("description"), needs)


def _by_patterns(name: str, dependency: str) -> Callable[[str], Manifest]:
    def read(text: str) -> Manifest:
        named = re.search(name, text, re.MULTILINE) if name else None
        return Manifest(named and named[1], None, re.findall(dependency, text, re.MULTILINE))

    return read


_gradle = _by_patterns("", r"^[ \t]*(?:implementation|api)\W{1,3}[\w.-]+:([\w.-]+)")
_READERS: dict[str, Callable[[str], Manifest]] = {
    "package.json": _package_json,
    "composer.json": _package_json,
    "pyproject.toml": _pyproject,
    "requirements.txt": lambda text: Manifest(dependencies=_requirement_names(text.split("\n"))),
    "Cargo.toml": _cargo,
    "go.mod": _by_patterns(r"^module (\S+)", r"^(?:require |\t)(\S+) v\S+$"),
    "Gemfile": _by_patterns("", r"^gem ['\"]([\w-]+)"),
    "pom.xml": _by_patterns(
        r"<name>([^<]+)", r"<dependency>\s*<groupId>[^<]*</groupId>\s*<artifactId>([^<]+)"
    ),
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
    ".csproj": _by_patterns("", r'<PackageReference Include="([^"]+)"'),
}


def draft_overview(paths: Sequence[str], read: Callable[[str], str | None]) -> str:
    """Empty if the files say nothing."""
    readme = next((path for path in sorted(paths) if _README.fullmatch(path)), None)
    purpose = _introduction(read(readme) or "") if readme else ""
    stack = "\n".join([*_languages(paths), *_manifest_lines(paths, read)])
    parts = {"Purpose": purpose, "Stack": stack}
    return "\n".join(f"### {title}\n\n{text}\n" for title, text in parts.items() if text)


def _introduction(readme: str) -> str:
    from ingestion.miners.prose import paragraphs, word_count

    text = _DECORATION.sub("", readme[:_README_CHARACTERS])
    lines = _LINK.sub(lambda link: link[1] or link[2].strip(), text).split("\n")
    prose = [
        found
        for found in paragraphs([line for line in lines if not _FIELD.match(line)])
        if not found.is_item and word_count(found.text) > 2
    ]
    if prose and _ASIDE.search(prose[0].heading):
        prose = [found for found in prose if _ABOUT.match(found.heading)]
    if not prose:
        return ""
    opening = [found.text for found in prose[:2] if found.heading == prose[0].heading]
    title = f"**{prose[0].heading}**: " if prose[0].heading else ""
    return shorten(title + "\n\n".join(opening), 900)


def _languages(paths: Sequence[str]) -> Iterator[str]:
    counts = Counter(filter(None, (_LANGUAGES.get(path.rpartition(".")[2]) for path in paths)))
    main = [name for name, count in counts.most_common(5) if count * 20 >= counts.total()]
    if main:
        yield f"- Languages: {', '.join(main)}"


def _manifest_lines(paths: Sequence[str], read: Callable[[str], str | None]) -> Iterator[str]:
    kinds = {
        p: ".csproj" if p.endswith(".csproj") else p.rpartition("/")[2]
        for p in paths
        if p.count("/") < 3
    }
    found = [path for path, kind in kinds.items() if kind in _READERS]
    nearest = min((path.count("/") for path in found), default=0)
    for path in sorted(path for path in found if path.count("/") == nearest)[:_MANIFESTS]:
        try:
            manifest = _READERS[kinds[path]](read(path) or "")
            about = [text for text in manifest[:2] if isinstance(text, str) and text]
            lists = {
                "Depends on": _some(manifest.dependencies),
                "Scripts": _some(manifest.commands),
            }
        except (ValueError, TypeError, AttributeError, RecursionError):
            yield f"- `{path}` (could not be parsed)"
            continue
        yield shorten(": ".join([f"- `{path}`", *(" ".join(text.split()) for text in about)]), 400)
        yield from (f"  - {title}: {names}" for title, names in lists.items() if names)


def _some(names: Iterable[Any]) -> str:
    return first_few(list(dict.fromkeys(names)), _LISTED, lambda name: shorten(name, 80))
