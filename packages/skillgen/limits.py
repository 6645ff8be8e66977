"""The sizes past which input is refused. docs/limits.md lists them for users."""

KIB = 1024
MIB = 1024 * KIB

TEXT_BYTES = 4 * MIB
FRONTMATTER_BYTES = 256 * KIB
YAML_DEPTH = 32
RESOURCE_BYTES = 256 * MIB
FILES_IN_SKILL = 20_000
ARCHIVE_BYTES = 1024 * MIB
ARCHIVE_ENTRIES = 200_000
DATA_FOLDER_BYTES = 32 * MIB
FAMILY_MEMBERS = 50_000
RENDER_SECONDS = 5

DESCRIPTION_CHARS = 1024
COMPATIBILITY_CHARS = 500
LISTING_CHARS = 8000


def spell_size(size: int) -> str:
    return f"{size // MIB:,} MiB" if size >= MIB else f"{size // KIB} KiB"
