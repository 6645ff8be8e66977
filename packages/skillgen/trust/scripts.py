"""Tells the files that can be run from those that are only read.

No list of languages is ever complete, so this one lists what is not code. All else is a script.
"""

import posixpath
import re

from skillgen.files.tree import File

_PROSE = "md markdown mdx mdc txt text rst adoc asciidoc org tex bib sty cls bst rtf log license"
_DATA = (
    "json jsonl ndjson jsonc json5 geojson yaml yml toml ini cfg conf properties csv tsv dat data lock"
    " bin sum xml xsd dtd rels plist xcprivacy xcstrings strings po pot srt vtt ics vcf eml diff patch"
    " map snap env pem crt pub asc sig ttl rdf owl proto graphql gql avsc cff fasta fa pdb sdf sarif"
)
_PAGES = "css scss sass less svg html htm mmd mermaid dot puml drawio excalidraw"
_MEDIA = (
    "png jpg jpeg gif webp avif heic bmp ico icns tif tiff psd eps ai ttf otf ttc woff woff2 eot mp3 wav"
    " ogg m4a flac mp4 mov webm glb gltf stl pdf doc docx dotx xls xlsx ppt pptx potx odt ods odp epub"
    " db sqlite sqlite3 parquet npy npz"
)
_NOT_CODE = frozenset(f"{_PROSE} {_DATA} {_PAGES} {_MEDIA}".split())

_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\0asm", b"\xca\xfe\xba\xbe", b"\xcf\xfa\xed\xfe", b"MZ\x90")
# Build tools run the commands in these.
_RECIPES = re.compile(
    r"package\.json|deno\.jsonc?|composer\.json|cmakelists\.txt|pyproject\.toml|tox\.ini|pom\.xml|build\.xml"
    r"|\.?mise\.toml|(?:taskfile|action|\.pre-commit-config|(?:docker-)?compose)\.ya?ml"
)
_NOTES = re.compile(
    r"(?:licen[cs]e|copying|notice|readme|change(?:s|log)|authors|contributors|codeowners|version|todo|patents)"
    r"(?:[-_][\w.-]*)?|py\.typed|go\.mod"
    r"|\.(?:\w*ignore|\w*keep|git\w+|editorconfig|nojekyll|(?:prettier|eslint|nvm|npm)rc|\w+-versions?|env\b.*)"
)
_COPY_OF = re.compile(r"(?:\.(?:example|sample|template|tmpl|tpl|dist|in|j2|jinja2?|hbs|mustache))+\Z")
_SCRIPT_IN_PAGE = re.compile(rb"(?i)<script\b")


def is_script(path: str, file: File) -> bool:
    """By name and content where they tell, since Windows has no exec bit and a lock is shared."""
    name = _COPY_OF.sub("", posixpath.basename(path).lower())
    suffix = posixpath.splitext(name)[1][1:]
    if file.executable or _RECIPES.fullmatch(name):
        return True
    if next(iter(file.chunks()), b"").startswith(_PROGRAM_STARTS):
        return True
    if suffix in ("html", "htm", "svg"):
        return bool(_SCRIPT_IN_PAGE.search(file.read()))
    return not (suffix in _NOT_CODE or _NOTES.fullmatch(name))
