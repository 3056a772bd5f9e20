"""The site's name as it starts each host name."""

import re
import unicodedata

from aifactory_iac.site.model import Site

# Unicode does not take these apart into a plain letter and an accent.
_SPELLINGS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th", "ø": "o", "ð": "d", "đ": "d", "ħ": "h", "ł": "l"}
    | {"\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)


def slug_of(site: Site) -> str:
    """A word in another script is left out, but never a letter of a Latin word."""
    name = unicodedata.normalize("NFKD", site.name.casefold()).translate(_SPELLINGS)
    for word in re.split(r"[ ._-]", name):
        lost = [letter for letter in word if letter.islower() and not letter.isascii()]
        if lost and re.search("[a-z]", word):
            cause = f"a host name cannot hold its letter '{lost[0]}'"
            raise site.error(("name",), cause, "Spell that with the letters a to z.")
    if slug := re.sub(r"[^a-z0-9]+", "-", name.encode("ascii", "ignore").decode()).strip("-"):
        return slug
    raise site.error(("name",), "no host name can be made of it", "Add Latin letters or digits.")
