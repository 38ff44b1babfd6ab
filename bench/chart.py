"""Draws the measured ratios as a bar chart in SVG."""

import math

LEFT, WIDTH, ROW = 130, 520, 24


def chart(ratios: dict[str, float]) -> str:
    doublings = max(1, math.ceil(math.log2(max(ratios.values()))))
    height = ROW * len(ratios)

    def x(ratio: float) -> int:
        return LEFT + round(WIDTH * math.log2(max(ratio, 1)) / doublings)

    parts = [f'<text x="{LEFT}" y="-14" font-weight="bold">Samples a second, as a multiple of the fastest peer</text>']
    for tick in (2**n for n in range(doublings + 1)):
        parts.append(f'<path d="M{x(tick)} 0v{height}" stroke="#ddd"/>')
        parts.append(f'<text x="{x(tick)}" y="{height + 16}" text-anchor="middle" fill="#666">{tick}x</text>')
    for row, (name, ratio) in enumerate(ratios.items()):
        y = ROW * row
        parts.append(f'<text x="{LEFT - 8}" y="{y + 16}" text-anchor="end">{name}</text>')
        parts.append(f'<rect x="{LEFT}" y="{y + 4}" width="{x(ratio) - LEFT}" height="16" fill="#00799c"/>')
        parts.append(f'<text x="{x(ratio) + 6}" y="{y + 16}">{ratio:.1f}x</text>')
    size = f'width="{LEFT + WIDTH + 60}" height="{height + 64}"'
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">',
        f'<rect {size} fill="white"/>', '<g transform="translate(0 36)">', *parts, "</g>", "</svg>", ""])
