"""Words that signal a reason, a limit or a choice, and words that signal their absence."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

# Single words and pairs, as `tokens` gives them.
_PHRASES = {
    "because": "because|, since|since we|since the|since it|since this|since they|since there"
    "|due to|the reason|is why|that's why|as otherwise|, as|caused by"
    "|weil|denn|wegen|porque|ya que|debido|pois|parce|car il|car le|car la|puisque|perché|omdat"
    "|потому|так как|поскольку|из за|ponieważ",
    "consequence": "otherwise|or else|without this|without it|without that|would break|would fail"
    "|would cause|would be|would result|would lead|would make|would otherwise|would have"
    "|would not|wouldn't|would never|can cause|could cause|may cause|will cause|will break"
    "|will fail|can lead|could lead|leads to|leading to|causes|causing|breaks|end up|ends up"
    "|sonst|andernfalls|sinon|lo contrario|senão|altrimenti|иначе",
    "purpose": "to avoid|to prevent|to ensure|to keep|to preserve|so that|order to|avoids|prevents"
    "|to protect|to reduce|to stay|to guarantee|damit|vermeiden|evitar|éviter|afin|чтобы",
    "so": ", so|so we|so it|so the|therefore|hence|thus|deshalb|daher|donc|por eso|поэтому",
    "we": "we|our|us|we're|we'll|we'd|we've|wir|nous|мы",
    "our_choice": "we can't|we cannot|we don't|we must|we have|we need|we prefer|we chose|we use"
    "|we choose|we decided|we avoid|we rely|we never|we want|we only|we keep|we always|decided to",
    "intent": "intentional|intentionally|deliberate|deliberately|on purpose|by design|purposely"
    "|purposefully|absichtlich|bewusst|volontairement|намеренно|специально",
    "contrast": "instead of|rather than|unlike|as opposed|even though|although|despite|instead"
    "|, not|statt|anstatt|lugar de|lieu de|вместо",
    "workaround": "workaround|workarounds|work around|works around|hack|hacky|quirk|quirks|kludge"
    "|bug in|a bug|unfortunately|buggy|broken|upstream|contournement|костыль|обход",
    "compatibility": "backward|backwards|compatibility|compat|compatible|incompatible|legacy"
    "|historical|historically|breaking change|downstream|older|old versions|совместимости",
    "platform": "windows|macos|osx|darwin|linux|freebsd|openbsd|solaris|aix|android|ios|safari"
    "|firefox|chrome|chromium|webkit|browser|browsers|jruby|pypy|cpython|openssl|jdk|jvm|node"
    "|deno|bun|wayland|musl|glibc|gcc|clang|msvc|kernel|mysql|mariadb|postgres|postgresql|sqlite"
    "|redis|aws|docker|nginx|github|stripe|slack|gmail|outlook",
    "outsider": "some servers|some clients|some browsers|some systems|some platforms|some versions"
    "|third party|vendor|provider|gateway|rate limit|rate limits|rate limited|rejects"
    "|the api|their api"
    "|at most|only accepts|only allows|allows only|partner|partners|supplier|old clients|the bank",
    "spec": "rfc|pep|spec|specification|whatwg|posix|cve|ghsa|the standard|gdpr|pci|compliance",
    "link": "URL|ISSUE",
    "sync": "in sync|must match|also update|be updated|keep this|keep these|same order|mirrors"
    "|you change|to match|kept in|also change|synchron|синхронно",
    "prohibition": "do not|must not|never|mustn't|don't use|don't remove|don't change|not safe"
    "|niemals|nie|darf|nunca|jamais|нельзя|никогда|запрещено",
    "obligation": "must|have to|has to|needs to|need to|required|requires|necessary|needed"
    "|muss|müssen|debe|deve|doit|должен|должны|нужно|обязательно",
    "order": "before|after|first|order|ordering|early",
    "temporary": "for now|until|once we|when we|remove this|be removed|remove when|remove once"
    "|temporary|temporarily|the future|next major|eventually|временно",
    "hazard": "race|races|deadlock|deadlocks|leak|leaks|leaking|security|attack|attacks|attacker"
    "|vulnerability|vulnerable|overflow|crash|crashes|hang|hangs|circular|injection|smuggling"
    "|corrupt|corruption|infinite|unsafe|silently|xss|csrf|dos|twice|segfault|panic|stale",
    "performance": "performance|faster|slower|slow|expensive|allocation|allocations|overhead",
    "marker": "note|important|warning|nb|caution|safety|careful|achtung|wichtig|важно",
    "inability": "can't|cannot|doesn't|does not|isn't|won't|not supported|not possible|no way"
    "|not available|not support|doesn't support|only supports|lacks",
    "todo": "todo|fixme|xxx",
    "reader": "you|your|you'll|you're|please",
    "author": "i|i'm|my|i've|i'd|me",
    "doubt": "?|maybe|probably|perhaps|not sure|seems|i think|might",
    "past": "previously|used to|was|were|no longer|now|currently",
    "change": "this commit|this patch|this pr|this change|this fixes|this adds|fixed|added",
    "example": "for example|example|the following|as follows",
    "testing": "test|tests|assert|coverage|typo|lint|refactor|cleanup|docs",
}
# Languages that do not put spaces around these words.
_UNSPACED = {
    "because": "因为|由于|因為|原因|ため|ので|なぜなら|때문|므로",
    "consequence": "否则|否則|不然|会导致|导致|ないと|てしまう|않으면",
    "purpose": "避免|防止|以免|为了|防ぐ|避ける|ように|방지|위해",
    "so": "所以|因此|따라서",
    "intent": "故意|有意|あえて|意図的|의도적",
    "workaround": "绕过|规避|回避|暫定|우회",
    "compatibility": "兼容|互換|호환",
    "prohibition": "禁止|不要|不能|不得|いけない|ないこと|ならない|금지|안 된|마세요",
    "obligation": "必须|必須|务必|必ず|必要|반드시|해야",
    "temporary": "暂时|临时|一時的|임시",
    "marker": "注意|重要|주의",
}
_UNSPACED_PATTERNS = {cue: re.compile(words) for cue, words in _UNSPACED.items()}
_CUES_OF: dict[str, list[str]] = defaultdict(list)
for _cue, _phrases in _PHRASES.items():
    for _phrase in _phrases.split("|"):
        _CUES_OF[_phrase].append(_cue)

REASONS = frozenset({"because", "consequence", "purpose", "so"})
STRONG = REASONS | {
    "our_choice", "intent", "contrast", "workaround", "compatibility", "platform", "outsider",
    "spec", "sync", "prohibition", "hazard", "inability", "obligation",
}  # fmt: skip

# Scoping, ranking and wording each ask about the same texts.
TEXTS_REMEMBERED = 4096

_TOKEN = re.compile(r"https?://\S+|`[^`]*`+|#\d+|\w++(?:['.]\w++)*+(?:\(\))?+|[,;:?(]")


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


@lru_cache(TEXTS_REMEMBERED)
def tokens(text: str) -> tuple[str, ...]:
    """Lower-case words, with a class name for each link, number and piece of code."""
    found = _TOKEN.findall(text.lower().replace("’", "'"))
    return tuple([word if word.isalpha() else _token_class(word) for word in found])


def _token_class(word: str) -> str:
    if word[0] == "#":
        return "ISSUE"
    if word.startswith(("http:", "https:")):
        return "URL"
    if word[0].isdigit() or (word[0] == "v" and word[1].isdigit()):
        return "VERSION" if "." in word else "NUMBER"
    return word if len(word) == 1 or "'" in word or word in ("e.g", "i.e") else "CODE"


def phrases(said: Sequence[str]) -> set[str]:
    return {*said, *map(" ".join, zip(["^", *said], said, strict=False))}


@lru_cache(TEXTS_REMEMBERED)
def cues(text: str) -> frozenset[str]:
    return cues_among(phrases(tokens(text)), text)


def cues_among(found: set[str], text: str) -> frozenset[str]:
    """As `cues`, for a text whose `phrases` are at hand."""
    named = {cue for phrase in found & _CUES_OF.keys() for cue in _CUES_OF[phrase]}
    if not text.isascii():
        named.update(cue for cue, pattern in _UNSPACED_PATTERNS.items() if pattern.search(text))
    return frozenset(named)
