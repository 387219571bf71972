"""The units that files state."""

_PREFIXES = {"": 1.0, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "c": 1e-2, "k": 1e3, "M": 1e6}
_WORDS = {"": "", "nano": "n", "micro": "u", "milli": "m", "centi": "c", "kilo": "k", "mega": "M"}
_NAMES = {
    "m": ("m", "meter", "metre"),
    "s": ("s", "sec", "second"),
    "Hz": ("hz", "hertz"),
    "Pa": ("pa", "pascal"),
}
_OTHERS = {"m": {"in": 0.0254, "inch": 0.0254, "micron": 1e-6}, "Hz": {"mhz": 1e6, "1/s": 1.0}}


def si_factor(unit: str, base: str, name: str) -> float:
    """What turns `name`, which is in `unit`, into "m", "s", "Hz" or "Pa". No unit means that one."""
    text = unit.strip().lower()
    if not text:
        return 1.0
    factors = {
        (prefix + spelling + ("s" if plural else "")).lower(): factor
        for spelling in _NAMES[base]
        for prefix, factor in [
            *reversed(_PREFIXES.items()),
            *((word, _PREFIXES[short]) for word, short in _WORDS.items()),
        ]
        for plural in {False, len(spelling) > 2}
    } | _OTHERS.get(base, {})
    # Letter case is not trusted: "MM" is millimetres and "mhz" megahertz, as nobody means the others.
    if text not in factors:
        raise ValueError(
            f"{name} is in {unit!r}, which is not a known multiple of {base}; convert it, or give its value"
        )
    return factors[text]
